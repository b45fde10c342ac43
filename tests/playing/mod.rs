//! `hub`, `dxp`, `match` and the engines that workers offer, through the binary.

mod dxp;
mod engines;
mod hub;
mod matches;
mod tuning;

use std::path::Path;

use crate::common;

/// Writes a shell script that runs in `folder`, and gives the command that starts it.
fn script(folder: &Path, body: &str) -> String {
    let path = folder.join("engine.sh");
    std::fs::write(&path, format!("cd '{}'\nplygrid='{}'\n{body}", folder.display(), common::BINARY)).unwrap();
    format!("sh '{}'", path.display())
}

/// The lines of a file that a script has written, if it has.
fn logged(folder: &Path, name: &str) -> Vec<String> {
    std::fs::read_to_string(folder.join(name)).unwrap_or_default().lines().map(String::from).collect()
}
