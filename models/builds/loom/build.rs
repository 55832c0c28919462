fn main() {
    println!("cargo::rustc-cfg=selvedge_loom");
    println!("cargo::rustc-cfg=selvedge_observed");
    println!("cargo::rustc-cfg=checked");
    println!("cargo::rerun-if-changed=build.rs");
}
