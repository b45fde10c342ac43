//! `plygrid tables`

use std::collections::BTreeSet;
use std::time::Instant;

use bytesize::ByteSize;
use clap::{Args, Subcommand};
use plygrid_draughts::Variant;
use plygrid_files::shelf;
use plygrid_proto::{Client, FileInfo};
use plygrid_tables::{Counts, MAX_PIECES, Slice, summary};
use serde_json::{Value, json};

use crate::access::AccessOptions;
use crate::failure::Failure;
use crate::output::{Output, note, short_count};
use crate::tables::{QUICK_PIECES, build, sound, survey};
use crate::target::TargetOptions;

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Build the tables that are missing or damaged; an interrupted build goes on where it stopped
    Build {
        /// The most pieces in a position
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=i64::from(MAX_PIECES)), default_value_t = QUICK_PIECES)]
        pieces: u32,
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
    fn client(&self) -> Result<Option<Client>, Failure> {
        self.cluster.as_ref().filter(|url| !url.is_empty()).map(|url| self.access.client(url)).transpose()
    }

    fn inventory(&self) -> Result<Inventory, Failure> {
        Inventory::at(&|| self.client(), self.variant)
    }
}

pub(crate) fn run(action: Action, output: Output) -> Result<(), Failure> {
    match action {
        Action::Build { pieces, variant, target } => build_all(variant, pieces, &target, output),
        Action::List(place) => {
            let inventory = place.inventory()?;
            output.print(&inventory.json(), &(inventory.rows() + &inventory.text()))
        }
        Action::Check(place) => {
            let inventory = place.inventory()?;
            output.print(&inventory.json(), &inventory.text())?;
            let fault = inventory.faults().next();
            fault.map_or(Ok(()), |fault| {
                Err(Failure::Failed(format!("{fault}; `plygrid tables build` makes a new one")))
            })
        }
    }
}

fn build_all(variant: Variant, pieces: u32, target: &TargetOptions, output: Output) -> Result<(), Failure> {
    let (started, site) = (Instant::now(), || target.client(false));
    let before = Inventory::at(&site, variant)?;
    before.faults().for_each(|fault| note(fault));
    let wanted = BTreeSet::from_iter(Slice::tables_of(variant, pieces));
    let present = sound(&survey(&site, &wanted, false)?);
    let missing = Vec::from_iter(wanted.into_iter().filter(|table| !present.contains(&table.file())));
    if before.is_local && !missing.is_empty() {
        shelf().check_writable().map_err(|error| Failure::Failed(format!("{error}; name a folder with --tables")))?;
    }
    let progress = |done: usize, stage: &[Slice]| {
        let names = Vec::from_iter(stage.iter().map(|table| table.file())).join(", ");
        note(&format!("{done} of {} tables are built; next: {names}", missing.len()));
    };
    build(&missing, &|specs| target.run_calculations(specs), progress)?;
    if let Some(name) = shelf().unsaved().first().filter(|_| before.is_local) {
        return Err(Failure::Failed(format!("the table {name} could not be written; is the disk full?")));
    }
    let (inventory, seconds) = (Inventory::at(&site, variant)?, started.elapsed().as_secs_f64());
    let mut json = inventory.json();
    (json["built"], json["seconds"]) = (json!(missing.len()), json!(seconds));
    output.print(&json, &format!("built {} tables in {seconds:.1} s\n{}", missing.len(), inventory.text()))
}

/// A table, with its slices or why it cannot be used.
struct Entry {
    table: Slice,
    bytes: u64,
    slices: Result<Vec<Counts>, String>,
}

struct Inventory {
    is_local: bool,
    variant: Variant,
    entries: Vec<Entry>,
}

impl Inventory {
    fn at(site: crate::tables::Site, variant: Variant) -> Result<Inventory, Failure> {
        let is_local = crate::process::runtime(1)?.block_on(async { site() })?.is_none();
        let files = survey(site, &BTreeSet::new(), true)?;
        let describe = |table: Slice| {
            let name = table.file();
            let FileInfo { bytes, fault, head, .. } = files.iter().find(|file| file.name == name)?;
            let counts = || summary(table, head).map_err(|error| error.to_string());
            Some(Entry { table, bytes: *bytes, slices: if fault.is_empty() { counts() } else { Err(fault.clone()) } })
        };
        Ok(Inventory {
            is_local,
            variant,
            entries: Slice::tables_of(variant, MAX_PIECES).into_iter().filter_map(describe).collect(),
        })
    }

    fn faults(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().filter_map(|entry| entry.slices.as_ref().err())
    }

    fn slices(&self) -> impl Iterator<Item = &Counts> {
        self.entries.iter().flat_map(|entry| entry.slices.iter().flatten())
    }

    /// The most pieces up to which no table is missing, or 0.
    fn complete_to(&self) -> u32 {
        let has = |table: &Slice| self.entries.iter().any(|entry| entry.table == *table && entry.slices.is_ok());
        (2..=MAX_PIECES)
            .take_while(|&pieces| Slice::tables_of(self.variant, pieces).iter().all(has))
            .last()
            .unwrap_or(0)
    }

    fn folder(&self) -> Option<String> {
        shelf().folder().filter(|_| self.is_local).map(|folder| folder.display().to_string())
    }

    fn bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.bytes).sum()
    }

    fn positions(&self) -> u64 {
        self.slices().map(|counts| counts.positions).sum()
    }

    fn json(&self) -> Value {
        let tables = self.entries.iter().map(|Entry { table, bytes, slices }| {
            json!({ "name": table.file(), "pieces": table.pieces(), "bytes": bytes, "error": slices.as_ref().err() })
        });
        json!({
            "folder": self.folder(),
            "pieces": self.complete_to(),
            "positions": self.positions(),
            "bytes": self.bytes(),
            "tables": Value::from_iter(tables),
            "slices": Vec::from_iter(self.slices()),
        })
    }

    fn rows(&self) -> String {
        let longest = |plies: Option<u32>| plies.map_or("-".into(), |plies| plies.to_string());
        let row = |slice: &Counts| {
            let Counts { white_men, white_kings, black_men, black_kings, wins, draws, losses, .. } = slice;
            let (win, loss) = (longest(slice.longest_win), longest(slice.longest_loss));
            format!(
                "{white_men}m{white_kings}k   {black_men}m{black_kings}k {wins:>11}{draws:>11}{losses:>11}{win:>13}{loss:>14}\n"
            )
        };
        let header = "White  Black       Wins      Draws     Losses  Longest win  Longest loss\n";
        self.slices().next().map_or(String::new(), |_| header.to_owned() + &String::from_iter(self.slices().map(row)))
    }

    fn text(&self) -> String {
        let place = self.folder().unwrap_or(if self.is_local { "memory" } else { "the coordinator's folder" }.into());
        let (positions, size) = (short_count(self.positions() as f64), ByteSize(self.bytes()));
        let mut text = format!("{} tables in {place}: {positions} positions in {size}", self.entries.len());
        if self.complete_to() > 0 {
            text += &format!(", complete to {} pieces", self.complete_to());
        }
        text.extend(self.faults().map(|fault| format!("\n{fault}")));
        text
    }
}
