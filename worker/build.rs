//! Exports the path of Temporal's protobuf descriptors, which are needed to parse its JSON
//! histories.

fn main() -> Result<(), std::env::VarError> {
    let path = std::env::var("DEP_TEMPORALIO_PROTOS_DESCRIPTOR_PATH")?;
    println!("cargo::rustc-env=TEMPORAL_DESCRIPTORS={path}");
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
