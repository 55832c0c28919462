fn main() {
    println!("cargo::rustc-cfg=selvedge_backend");
    // The runner sets this to a hash of `src/` and of its place.
    println!("cargo::rerun-if-env-changed=SELVEDGE_SOURCE");
}
