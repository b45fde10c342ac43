//! `plygrid replay`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use plygrid_analysis::records::{self, Entry, Variant};
use plygrid_run::Files;
use plygrid_run::describe::counted;
use serde::Serialize;

use crate::failure::Failure;
use crate::output::{Output, note, print_text, write_file_with};

/// With `--json`, warnings beyond this many are left to the JSON.
const NOTED_WARNINGS: usize = 20;
/// A write for each game would cost a good part of reading it.
const PAGE_BYTES: usize = 32 << 10;

#[derive(Args)]
pub(crate) struct Options {
    /// Draughts games in PDN, or chess games in PGN
    file: PathBuf,
    #[command(flatten)]
    variant: VariantOption,
    /// Write the draughts games again, as strict PDN 3.0
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct VariantOption {
    /// The rules of PDN games that have no GameType tag: international, english, russian or brazilian [default: the one that replays them]
    #[arg(long, value_name = "NAME", value_parser = variant)]
    pub(crate) variant: Option<Variant>,
}

pub(crate) fn variant(name: &str) -> Result<Variant, Failure> {
    Variant::named(name)
        .ok_or_else(|| Failure::BadInput(format!("choose from {}", Variant::ALL.map(Variant::name).join(", "))))
}

/// Counts the bad games of a file, for the exit status.
#[derive(Default)]
pub(crate) struct BadGames {
    count: usize,
    first: Option<String>,
}

impl BadGames {
    pub(crate) fn add(&mut self, error: Option<&String>) {
        self.count += usize::from(error.is_some());
        self.first = self.first.take().or_else(|| error.cloned());
    }

    pub(crate) fn status(self, file: &Path) -> Result<(), Failure> {
        let others = if self.count > 1 { format!(" (the first of {} bad games)", self.count) } else { String::new() };
        self.first.map_or(Ok(()), |cause| Err(Failure::BadInput(format!("{}: {cause}{others}", file.display()))))
    }
}

pub(crate) fn refuse_to_overwrite(file: &Path, out: &Path) -> Result<(), Failure> {
    match (file.canonicalize(), out.canonicalize()) {
        (Ok(file), Ok(same)) if file == same => {
            Err(Failure::BadInput(format!("--out {} is the file being read", out.display())))
        }
        _ => Ok(()),
    }
}

pub(crate) fn run(Options { file, variant, out }: &Options, files: &Files, output: Output) -> Result<(), Failure> {
    let mut games = records::open(file, variant.variant, files.encoding)?.peekable();
    let Some(out) = out else { return list(games, output, |_| Ok(()))?.status(file) };
    refuse_to_overwrite(file, out)?;
    if games.peek().is_some_and(|game| game.draughts.is_none()) {
        return Err(Failure::BadInput(format!("--out writes PDN, and {} holds chess games", file.display())));
    }
    let listed = write_file_with(out, |writer| {
        let mut written = Ok(());
        let listed = list(games, output, |game| {
            written = game.draughts.iter().try_for_each(|game| write!(writer, "{game}"));
            written.as_ref().copied().map_err(Failure::failed)
        });
        written.map(|()| listed)
    });
    listed??.status(file)
}

/// Prints the games as they are read, since a file may hold millions.
fn list(
    games: impl Iterator<Item = Entry>,
    output: Output,
    mut keep: impl FnMut(&Entry) -> Result<(), Failure>,
) -> Result<BadGames, Failure> {
    let (mut count, mut bad, mut noted, mut page) = (0, BadGames::default(), 0, String::new());
    for game in games {
        let before = if count == 0 { "{\"games\":[" } else { "," };
        page += &if output.json { before.to_owned() + &as_json(&game)? } else { as_text(&game) };
        if page.len() < PAGE_BYTES {
            page.push('\n');
        } else {
            print_text(&std::mem::take(&mut page))?;
        }
        for warning in game.warnings().iter().take(if output.json { NOTED_WARNINGS - noted } else { 0 }) {
            note(&format!("warning: {warning}"));
            noted += 1;
        }
        keep(&game)?;
        bad.add(game.record.error.as_ref());
        count += 1;
    }
    page += &if output.json { "]}".into() } else { format!("Replayed {} of {count}.", count - bad.count) };
    print_text(&page)?;
    Ok(bad)
}

#[derive(Serialize)]
struct Listed<'a> {
    number: usize,
    line: usize,
    tags: BTreeMap<&'a str, &'a str>,
    variant: Option<&'a str>,
    result: Option<&'a str>,
    plies: usize,
    final_fen: Option<&'a str>,
    error: Option<&'a str>,
    warnings: Vec<String>,
}

fn as_json(game: &Entry) -> Result<String, Failure> {
    let record = &game.record;
    let listed = Listed {
        number: record.number,
        line: record.line,
        tags: record.tags.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect(),
        variant: game.draughts.as_ref().and_then(|game| game.variant).map(Variant::name),
        result: game.result(),
        plies: game.plies,
        final_fen: record.final_fen.as_deref(),
        error: record.error.as_deref(),
        warnings: game.warnings(),
    };
    serde_json::to_string(&listed).map_err(Failure::failed)
}

fn as_text(game: &Entry) -> String {
    let ending = game.record.error.as_ref().or(game.record.final_fen.as_ref()).map_or("", String::as_str);
    let heading = format!("{}. {}", game.record.number, game.caption());
    let text = format!("{}\n    {}: {ending}", heading.trim_end(), counted(game.plies, "ply"));
    game.warnings().iter().fold(text, |text, warning| format!("{text}\n    warning: {warning}"))
}
