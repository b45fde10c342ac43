//! Files of recorded games. The format is chosen here and nowhere else.

use std::cell::Cell;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;
use std::rc::Rc;

pub use plygrid_draughts::Variant;
use plygrid_draughts::{Draughts, DrawRules};
use plygrid_files::Encoding;
use plygrid_game::{Notation, Record};
use plygrid_jobs::Load;
use plygrid_pdn::Item;
use plygrid_proto::JobSpec;
use plygrid_run::RunError;
use plygrid_run::text::cannot_read;
use plygrid_svg::printable;

/// How much of a file is looked at if its name does not give the format.
const SAMPLE_BYTES: u64 = 64 << 10;
/// A file may be of any size, but reading stops after this much with no game in it.
const MAX_GAP_BYTES: usize = 32 << 20;

/// One game of a file.
pub struct Entry {
    /// Without its moves, if it is a game of draughts: spelling them would cost more than reading them.
    pub record: Record,
    /// The length of the main line.
    pub plies: usize,
    /// The whole of a game of draughts.
    pub draughts: Option<plygrid_pdn::Game>,
}

impl Entry {
    fn of_chess(record: Record) -> Entry {
        Entry { plies: record.moves.len(), record, draughts: None }
    }

    fn of_draughts(game: plygrid_pdn::Game) -> Entry {
        let (plies, final_fen) = game.ending();
        let (number, line, tags, error) = (game.number, game.line, game.tags.clone(), game.error.clone());
        let record = Record { number, line, tags, final_fen, error, ..Record::default() };
        Entry { record, plies, draughts: Some(game) }
    }

    /// Whether it is more than noise could spell.
    fn is_game(&self) -> bool {
        self.plies > 1 || self.record.tag("Event").or(self.record.tag("FEN")).is_some()
    }

    /// The result, as the file gives it.
    pub fn result(&self) -> Option<&str> {
        self.draughts.as_ref().map_or(self.record.result, |game| game.result.as_deref())
    }

    /// Faults that did not harm the main line.
    pub fn warnings(&self) -> Vec<String> {
        self.draughts.as_ref().map_or_else(|| plygrid_chess::warnings(&self.record), |game| game.warnings.clone())
    }

    /// The players, event, date and result, where they are known, on one line.
    pub fn caption(&self) -> String {
        describe(&self.record, self.result())
    }
}

/// A source that ends when its allowance is spent.
struct Rationed<R>(R, Rc<Cell<usize>>);

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let Rationed(source, left) = self;
        source.take(left.get() as u64).read(buffer).inspect(|length| left.set(left.get() - length))
    }
}

/// A game from a position and moves as a job takes them. `variant` is for a bare FEN.
pub fn draughts_line(position: &str, moves: &str, variant: Option<Variant>) -> Result<plygrid_pdn::Game, RunError> {
    let is_bare = !position.trim_start().to_ascii_lowercase().starts_with("draughts");
    let position = variant.filter(|_| is_bare).map_or_else(|| position.into(), |variant| variant.qualify(position));
    let spec = JobSpec { position, moves: moves.into(), ..JobSpec::default() };
    spec.load()?;
    let not_draughts = || RunError::BadInput("the position is not one of draughts".into());
    let (variant, positions) = spec.setup().draughts_game().ok_or_else(not_draughts)?;
    let mut words = Vec::new();
    let _ = plygrid_catalog::play_moves(moves, |text| {
        words.push(text.to_owned());
        Ok(())
    });
    let start = Draughts::of(variant, DrawRules::None).write_position(&positions[0]);
    let mut game = plygrid_pdn::Game::from_moves(variant, Vec::new(), &start, words).map_err(RunError::BadInput)?;
    (game.number, game.line) = (1, 1);
    Ok(game)
}

/// The games of a file, read as they are asked for. There is at least one. `variant` is for games of draughts that do
/// not name theirs.
pub fn open(
    path: &Path,
    variant: Option<Variant>,
    encoding: Encoding,
) -> Result<impl Iterator<Item = Entry> + use<>, RunError> {
    decode(path, encoding.recode(File::open(path).map_err(|error| cannot_read(path, error))?), variant)
}

/// The same, with the file's bytes from elsewhere.
pub(crate) fn decode<'a, R: Read + 'a>(
    path: &Path,
    mut file: R,
    variant: Option<Variant>,
) -> Result<impl Iterator<Item = Entry> + use<'a, R>, RunError> {
    let bad = |cause: &str| cannot_read(path, cause);
    let mut sample = Vec::new();
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_pdn = match extension.to_str() {
        _ if path.is_dir() => return Err(bad("it is a folder")),
        Some("zip" | "gz" | "bz2" | "xz" | "zst" | "7z") => return Err(bad("it is compressed; unpack it first")),
        _ if variant.is_some() => true,
        Some("pdn") => true,
        Some("pgn") => false,
        _ => {
            (&mut file).take(SAMPLE_BYTES).read_to_end(&mut sample).map_err(|error| bad(&error.to_string()))?;
            // The reader of PDN is the quicker to get through a file of nothing.
            sample.iter().all(|&byte| byte == 0) || seems_draughts(&sample)
        }
    };
    let left = Rc::new(Cell::new(MAX_GAP_BYTES));
    let source = Rationed(Cursor::new(sample).chain(file), left.clone());
    let gap = format!("it goes on with no game for more than the limit of {} MiB", MAX_GAP_BYTES >> 20);
    let mut games = entries(source, is_pdn, variant).peekable();
    let is_empty = games.peek().is_none();
    if left.get() == 0 || is_empty {
        return Err(bad(if left.get() == 0 { &gap } else { "it holds no game" }));
    }
    let (mut gap, mut number, mut line) = (Some(gap), 0, 0);
    Ok(std::iter::from_fn(move || {
        let Some(entry) = games.next() else {
            let error = Some(gap.take().filter(|_| left.get() == 0)?);
            return Some(Entry::of_chess(Record { number: number + 1, line, error, ..Record::default() }));
        };
        (number, line) = (entry.record.number, entry.record.line);
        if entry.is_game() && left.get() > 0 {
            left.set(MAX_GAP_BYTES);
        }
        Some(entry)
    }))
}

/// The games of a file that is already in memory, and whose name says nothing.
pub fn read(bytes: &[u8]) -> Box<dyn Iterator<Item = Entry> + '_> {
    entries(bytes, seems_draughts(&bytes[..bytes.len().min(SAMPLE_BYTES as usize)]), None)
}

fn entries<'a>(source: impl Read + 'a, is_pdn: bool, variant: Option<Variant>) -> Box<dyn Iterator<Item = Entry> + 'a> {
    match is_pdn {
        true => Box::new(plygrid_pdn::read(source, variant).map(Entry::of_draughts)),
        false => Box::new(plygrid_chess::read_pgn(source).map(Entry::of_chess)),
    }
}

/// Whether more of the first games make sense as draughts than as chess.
fn seems_draughts(sample: &[u8]) -> bool {
    const GAMES: usize = 10;
    let is_draughts = |game: &plygrid_pdn::Game| {
        let is_of_unknown_kind = game.variant.is_none() && game.tag("Variant").is_none();
        game.tag("GameType").is_some() || game.ending().0 > 1 || game.error.is_none() || is_of_unknown_kind
    };
    let as_chess = plygrid_chess::read_pgn(sample).take(GAMES).filter(|game| game.error.is_none()).count();
    plygrid_pdn::read(sample, None).take(GAMES).filter(is_draughts).count() > as_chess
}

/// The game with this number, counted from 1, if all its moves are legal.
pub fn find(path: &Path, number: usize, variant: Option<Variant>, encoding: Encoding) -> Result<Record, RunError> {
    let bad = |cause: String| RunError::BadInput(format!("{}: {cause}", path.display()));
    let mut count = 0;
    let entry = open(path, variant, encoding)?.inspect(|_| count += 1).find(|entry| entry.record.number == number);
    let entry = entry.ok_or_else(|| bad(format!("there is no game {number}; the last is {count}")))?;
    match (entry.record.error.clone(), entry.draughts) {
        (Some(cause), _) => Err(bad(cause)),
        (_, Some(game)) if game.main_line().any(|(_, item, _)| matches!(item, Item::Setup(_))) => {
            Err(bad(format!("game {number} sets up a new position among its moves, so it is not one line")))
        }
        (_, Some(game)) => Ok(game.record()),
        (_, None) => Ok(entry.record),
    }
}

/// The players, event, date and result, where they are known, on one line.
pub fn caption(record: &Record) -> String {
    describe(record, record.result)
}

pub(crate) fn describe(record: &Record, result: Option<&str>) -> String {
    let known = |name| record.tag(name).filter(|value| value.contains(char::is_alphanumeric));
    let players = known("White").or(known("Black")).map(|_| ["White", "Black"].map(|name| known(name).unwrap_or("?")));
    let players = players.map(|names| names.join(" – "));
    let parts = [players.as_deref(), known("Event"), known("Date"), result.or(known("Result"))];
    printable(&Vec::from_iter(parts.into_iter().flatten()).join("; "))
}
