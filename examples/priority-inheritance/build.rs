fn main() {
    println!("cargo::rustc-cfg=selvedge_backend");
}
