//! `plygrid tables`

mod inventory;

use std::collections::BTreeSet;
use std::time::Instant;

use bytesize::ByteSize;
use clap::{Args, Subcommand};
use plygrid_draughts::Variant;
use plygrid_run::{Files, Interrupt, Observer, Session};
use plygrid_tables::{MAX_PIECES_IN_PARTS, QUICK_PIECES, Slice, bytes_to_build};
use serde_json::json;

use crate::access::AccessOptions;
use crate::failure::Failure;
use crate::output::{Output, note};
use crate::progress::Progress;
use crate::target::{CALCULATION_TABLE_BYTES, TargetOptions};
use inventory::Inventory;

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Build the tables that are missing or damaged; an interrupted build goes on where it stopped
    Build {
        /// The most pieces in a position
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=i64::from(MAX_PIECES_IN_PARTS)), default_value_t = QUICK_PIECES)]
        pieces: u32,
        /// Build one balance and what it needs, such as 1m2k-0m3k for a man and two kings against three kings
        #[arg(long, value_name = "MATERIAL", conflicts_with = "pieces")]
        balance: Option<String>,
        /// The rules: international, english, russian or brazilian
        #[arg(long, value_name = "NAME", value_parser = super::replay::variant, default_value = "international")]
        variant: Variant,
        #[command(flatten)]
        target: TargetOptions,
    },
    /// List the tables, with the counts of each slice
    List(Place),
    /// Check every table, and fail if any is damaged
    Check(Place),
}

#[derive(Args)]
pub(crate) struct Place {
    /// The rules: international, english, russian or brazilian
    #[arg(long, value_name = "NAME", value_parser = super::replay::variant, default_value = "international")]
    variant: Variant,
    /// Look at a coordinator's tables, and not the local folder's
    #[arg(long, value_name = "URL", env = "PLYGRID_CLUSTER")]
    cluster: Option<String>,
    #[command(flatten)]
    access: AccessOptions,
}

impl Place {
    fn inventory(&self, files: &Files) -> Result<Inventory, Failure> {
        let session = match self.cluster.as_deref() {
            None | Some("") => Session::sequential(CALCULATION_TABLE_BYTES, files, &Interrupt::default()),
            Some(url) => Session::remote(url, &self.access.credentials()?, files, &Interrupt::default()),
        };
        Inventory::at(&session?, self.variant)
    }
}

pub(crate) fn run(action: Action, files: &Files, output: Output) -> Result<(), Failure> {
    match action {
        Action::Build { pieces, balance, variant, target } => {
            let wanted = match balance {
                Some(balance) => read_balance(variant, &balance)?.reachable(MAX_PIECES_IN_PARTS),
                None => Slice::tables_of(variant, pieces),
            };
            target.with_session(files, |session| build_all(variant, wanted, session, output))
        }
        Action::List(place) => {
            let inventory = place.inventory(files)?;
            output.print(&inventory.json(), &(inventory.rows() + &inventory.text()))
        }
        Action::Check(place) => {
            let inventory = place.inventory(files)?;
            output.print(&inventory.json(), &inventory.text())?;
            let fault = inventory.faults().next();
            fault.map_or(Ok(()), |fault| {
                Err(Failure::Failed(format!("{fault}; `plygrid tables build` makes a new one")))
            })
        }
    }
}

fn read_balance(variant: Variant, text: &str) -> Result<Slice, Failure> {
    Slice::of_balance(variant, text).ok_or_else(|| {
        let form = format!("each side's men and kings, up to {MAX_PIECES_IN_PARTS} pieces in all, as in 1m2k-0m3k");
        Failure::BadInput(format!("bad --balance {text:?}: give {form}"))
    })
}

fn build_all(variant: Variant, wanted: Vec<Slice>, session: &Session, output: Output) -> Result<(), Failure> {
    let shelf = session.files().shelf();
    let started = Instant::now();
    let before = Inventory::at(session, variant)?;
    before.faults().for_each(|fault| note(&fault.to_string()));
    let missing = session.missing_tables(wanted)?;
    if before.is_local && !missing.is_empty() {
        shelf.check_writable().map_err(|error| Failure::Failed(format!("{error}; name a folder with --tables")))?;
    }
    if let Some(bytes) = missing.iter().copied().map(bytes_to_build).max() {
        note(&format!("each table is a job, which takes at most {} of memory", ByteSize(bytes as u64)));
    }
    let progress = Progress::of(1);
    let announce = |done: usize, stage: &[Slice]| {
        let names = Vec::from_iter(BTreeSet::from_iter(stage.iter().map(|table| table.balance()))).join(", ");
        progress.note(&format!("{done} of {} tables are built; next: {names}", missing.len()));
    };
    session.build_tables(&missing, &progress, announce)?;
    drop(progress);
    if before.is_local
        && let Some(name) = shelf.unsaved().first()
    {
        return Err(Failure::Failed(format!("the table {name} could not be written; is the disk full?")));
    }
    let inventory = Inventory::at(session, variant)?;
    let seconds = started.elapsed().as_secs_f64();
    let mut json = inventory.json();
    (json["built"], json["seconds"]) = (json!(missing.len()), json!(seconds));
    output.print(&json, &format!("built {} tables in {seconds:.1} s\n{}", missing.len(), inventory.text()))
}
