//! Links the command at a fixed address on Linux, unless the feature `fixed-address` is off.
//!
//! The loader would otherwise patch some 30,000 pointers at each start, and so copy 170 pages. That
//! takes a third of the time that the whole process needs for a typical shader.

fn main() {
    let is = |name, value: &str| std::env::var(name).is_ok_and(|it| it.contains(value));
    if cfg!(feature = "fixed-address")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !is("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
