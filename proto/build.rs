//! Compiles the .proto files with protox, so that no system protoc is needed.

use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=plygrid");
    let files = ["jobs", "work", "checkpoint", "files"].map(|name| format!("plygrid/v1/{name}.proto"));
    let descriptors = protox::compile(files, ["."])?;
    std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    tonic_prost_build::configure()
        .type_attribute("StoreStatistics", "#[derive(derive_more::AddAssign)]")
        .type_attribute("Evaluation", "#[derive(serde::Serialize, serde::Deserialize)]")
        .field_attribute("Evaluation.solution", "#[serde(skip)]")
        .btree_map(".")
        .compile_fds(descriptors)?;
    Ok(())
}
