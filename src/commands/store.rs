//! `plygrid store`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use plygrid_coordinator::check_ledger;
use plygrid_run::block_on;
use plygrid_store::{Disk, StoreError, offline};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options::{self, ClusterOptions};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    action: Action,
    /// The data folder of a coordinator or a worker that is not running, or that of `solve` or `serve`
    #[arg(long, global = true, value_name = "DIR", default_value = "plygrid-data/coordinator", env = "PLYGRID_DATA")]
    data: PathBuf,
}

#[derive(Subcommand)]
enum Action {
    /// Count its entries and jobs
    Stats,
    /// Check every record, and fail if any is damaged
    Verify,
    /// Write its entries to a new file
    Export {
        /// The file to write
        file: PathBuf,
    },
    /// Empty every replica of a running cluster's store; its running jobs begin again
    Clear(ClusterOptions),
    /// Add the entries of an exported file
    Import {
        /// A file from `store export`
        file: PathBuf,
        /// The most disk that a replica may use
        #[arg(long, value_name = "SIZE", value_parser = options::disk_size, default_value = "1GiB", env = "PLYGRID_DISK")]
        disk: u64,
    },
}

pub(crate) fn run(Options { action, data }: Options, output: Output) -> Result<(), Failure> {
    // An embedded cluster keeps a folder for each of its parts.
    let parts = data.join("coordinator");
    let data = if !data.join("store").is_dir() && parts.is_dir() { parts } else { data };
    if !matches!(action, Action::Import { .. } | Action::Clear(_)) && !data.join("store").is_dir() {
        return Err(Failure::BadInput(format!(
            "{} holds no store; name a coordinator's or a worker's --data",
            data.display()
        )));
    }
    match action {
        Action::Clear(cluster) => {
            let status = block_on(async { Ok(cluster.client()?.clear_store().await?) })?;
            let text = format!(
                "the store is empty, in epoch {}; each worker empties its replica as it joins",
                status.store_epoch
            );
            output.print(&json!({ "epoch": status.store_epoch }), &text)
        }
        Action::Stats => describe(&data, output).map(drop),
        Action::Verify if describe(&data, output)? => Ok(()),
        Action::Verify => {
            Err(Failure::Failed(format!("{} is damaged; its next start sets the damaged files aside", data.display())))
        }
        Action::Export { file } => {
            let exported = offline::export(&data, &file).map_err(Failure::failed)?;
            let (entries, skipped) = (exported.entries, exported.damaged.len());
            let text = format!("exported {entries} entries to {}; {skipped} generations were damaged", file.display());
            output.print(&json!({ "entries": entries, "damaged_generations": skipped }), &text)
        }
        Action::Import { file, disk } => {
            let entries = offline::import(&Disk { folder: data, cap: disk }, &file).map_err(|error| match error {
                StoreError::Damaged(cause) => {
                    Failure::BadInput(format!("nothing was imported from {}: {cause}", file.display()))
                }
                other => Failure::failed(other),
            })?;
            output.print(&json!({ "entries": entries }), &format!("imported {entries} entries"))
        }
    }
}

/// Prints what the folder holds, and returns whether all of it is whole.
fn describe(data: &Path, output: Output) -> Result<bool, Failure> {
    let offline::Inventory { generations, entries, bytes, deepest, mut damaged } =
        offline::inspect(data).map_err(Failure::failed)?;
    let ledger = check_ledger(data).map_err(Failure::failed)?;
    damaged.extend(ledger.damaged);
    let size = bytesize::ByteSize(bytes);
    let mut text = format!(
        "{entries} entries to depth {deepest} in {generations} generations ({size}), and {} jobs\n",
        ledger.jobs
    );
    text.extend(damaged.iter().map(|(path, cause)| format!("damaged: {}: {cause}\n", path.display())));
    let faults = Value::from_iter(
        damaged.iter().map(|(path, cause)| json!({ "path": path.display().to_string(), "cause": cause })),
    );
    let json = json!({ "entries": entries, "generations": generations, "bytes": bytes, "deepest": deepest, "jobs": ledger.jobs, "damaged": faults });
    output.print(&json, &text).map(|()| damaged.is_empty())
}
