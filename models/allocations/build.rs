fn main() {
    println!("cargo::rustc-cfg=selvedge_backend");
    println!("cargo::rerun-if-changed=build.rs");
}
