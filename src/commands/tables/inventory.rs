//! The endgame tables where a session runs, as text and as JSON.

use std::collections::{BTreeMap, BTreeSet};

use bytesize::ByteSize;
use plygrid_draughts::Variant;
use plygrid_proto::FileInfo;
use plygrid_run::Session;
use plygrid_tables::{Counts, MAX_PIECES_IN_PARTS, Slice, summary};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::output::short_count;

/// A table, with its slices or why it cannot be used.
struct Entry {
    table: Slice,
    bytes: u64,
    slices: Result<Vec<Counts>, Failure>,
}

pub(super) struct Inventory {
    pub(super) is_local: bool,
    /// The local folder.
    folder: Option<String>,
    variant: Variant,
    entries: Vec<Entry>,
}

impl Inventory {
    pub(super) fn at(session: &Session, variant: Variant) -> Result<Inventory, Failure> {
        let files = session.tables(true)?;
        let files = BTreeMap::from_iter(files.iter().map(|file| (&file.name, file)));
        let describe = |table: Slice| {
            let FileInfo { bytes, fault, head, .. } = files.get(&table.file())?;
            let counts = || summary(table, head).map_err(Failure::failed);
            Some(Entry {
                table,
                bytes: *bytes,
                slices: if fault.is_empty() { counts() } else { Err(Failure::failed(fault)) },
            })
        };
        Ok(Inventory {
            is_local: !session.is_remote(),
            folder: if session.is_remote() {
                None
            } else {
                session.files().shelf().folder().map(|path| path.display().to_string())
            },
            variant,
            entries: Slice::tables_of(variant, MAX_PIECES_IN_PARTS).into_iter().filter_map(describe).collect(),
        })
    }

    pub(super) fn faults(&self) -> impl Iterator<Item = &Failure> {
        self.entries.iter().filter_map(|entry| entry.slices.as_ref().err())
    }

    /// The tables that are missing or damaged, the smallest first.
    fn lacking(&self) -> impl Iterator<Item = Slice> {
        let sound = self.entries.iter().filter(|entry| entry.slices.is_ok());
        let sound = BTreeSet::from_iter(sound.map(|entry| entry.table));
        Slice::tables_of(self.variant, MAX_PIECES_IN_PARTS).into_iter().filter(move |table| !sound.contains(table))
    }

    /// The counts of each slice that has all its parts.
    fn slices(&self) -> Vec<Counts> {
        let (partial, mut slices) = (BTreeSet::from_iter(self.lacking().map(Slice::whole)), Vec::<Counts>::new());
        let material = |counts: &Counts| [counts.white_men, counts.white_kings, counts.black_men, counts.black_kings];
        let whole = self.entries.iter().filter(|entry| !partial.contains(&entry.table.whole()));
        for part in whole.flat_map(|entry| entry.slices.iter().flatten()) {
            match slices.iter_mut().find(|slice| material(slice) == material(part)) {
                Some(slice) => *slice = slice.plus(*part),
                None => slices.push(*part),
            }
        }
        slices
    }

    /// The most pieces up to which no table is missing, or 0.
    fn complete_to(&self) -> u32 {
        let pieces = self.lacking().next().map_or(MAX_PIECES_IN_PARTS, |table| table.pieces() - 1);
        if pieces < 2 { 0 } else { pieces }
    }

    fn bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.bytes).sum()
    }

    fn positions(&self) -> u64 {
        self.entries.iter().flat_map(|entry| entry.slices.iter().flatten()).map(|counts| counts.positions).sum()
    }

    pub(super) fn json(&self) -> Value {
        let tables = self.entries.iter().map(|Entry { table, bytes, slices }| {
            json!({ "name": table.file(), "pieces": table.pieces(), "bytes": bytes, "error": slices.as_ref().err().map(Failure::to_string) })
        });
        json!({
            "folder": self.folder,
            "pieces": self.complete_to(),
            "positions": self.positions(),
            "bytes": self.bytes(),
            "tables": Value::from_iter(tables),
            "slices": self.slices(),
        })
    }

    pub(super) fn rows(&self) -> String {
        let longest = |plies: Option<u32>| plies.map_or("-".into(), |plies| plies.to_string());
        let row = |slice: &Counts| {
            let Counts { white_men, white_kings, black_men, black_kings, wins, draws, losses, .. } = slice;
            let (win, loss) = (longest(slice.longest_win), longest(slice.longest_loss));
            format!(
                "{white_men}m{white_kings}k   {black_men}m{black_kings}k {wins:>11}{draws:>11}{losses:>11}{win:>13}{loss:>14}\n"
            )
        };
        let header = "White  Black       Wins      Draws     Losses  Longest win  Longest loss\n";
        let rows = String::from_iter(self.slices().iter().map(row));
        if rows.is_empty() { rows } else { header.to_owned() + &rows }
    }

    pub(super) fn text(&self) -> String {
        let place = self.folder.as_deref().unwrap_or(if self.is_local { "memory" } else { "the coordinator's folder" });
        let (positions, size) = (short_count(self.positions() as f64), ByteSize(self.bytes()));
        let mut text = format!("{} tables in {place}: {positions} positions in {size}", self.entries.len());
        if self.complete_to() > 0 {
            text += &format!(", complete to {} pieces", self.complete_to());
        }
        text.extend(self.faults().map(|fault| format!("\n{fault}")));
        text
    }
}
