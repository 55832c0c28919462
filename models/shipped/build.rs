fn main() {
    // `model::serve!` says why modification times are not enough.
    println!("cargo::rerun-if-env-changed=SELVEDGE_SOURCE");
}
