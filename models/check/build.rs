fn main() {
    println!("cargo::rustc-cfg=selvedge_backend");
    println!("cargo::rustc-cfg=selvedge_observed");
    println!("cargo::rerun-if-env-changed=SELVEDGE_SOURCE");
}
