fn main() {
    cxx_build::bridge("src/cosim/design.rs").include("verilator").std("c++17").compile("bridge");
    // The three folders are embedded, and a file added to one must show.
    for path in ["src/cosim/design.rs", "verilator", "rtl", "tb"] {
        println!("cargo::rerun-if-changed={path}");
    }
}
