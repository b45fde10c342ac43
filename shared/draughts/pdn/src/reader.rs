//! Reading a game at a time, in memory that does not grow with the file, and recognising the variant.

use std::collections::VecDeque;
use std::io::Read;

use plygrid_draughts::Variant;

use crate::game_type::Naming;
use crate::replay::{Attempt, attempt, build};
use crate::split::{Sheet, count_lines, first_game};
use crate::tokens::Kind;
use crate::{Game, game_type};

const CHUNK_BYTES: usize = 256 << 10;
/// Enough for an opening book that is kept as one game.
const MAX_GAME_BYTES: usize = 8 << 20;
/// The memory for each byte of a game that is being read, at worst.
const BYTES_PER_BYTE: usize = 48;
/// More than the lexer looks ahead without saying so.
const MARGIN_BYTES: usize = 512;
/// A variant is recognised once it has replayed this many more games than any other, or when the sample is full.
const CLEAR_LEAD: usize = 8;
const SAMPLE_GAMES: usize = 1000;
const SAMPLE_BYTES: usize = 2 << 20;

/// The longest game that is read. It takes under half of the memory for jobs, unless that is very little.
fn longest_game() -> usize {
    1 << (plygrid_memory::room() / (2 * BYTES_PER_BYTE)).clamp(CHUNK_BYTES, MAX_GAME_BYTES).ilog2()
}

/// The most memory that reading a text of this length takes, one game at a time.
pub fn bytes_to_read(length: usize) -> usize {
    BYTES_PER_BYTE * length.min(longest_game())
}

/// The games of a PDN text in any encoding. A bad game is listed with its error,
/// and reading goes on with the next.
///
/// `variant` is for games that have no `GameType` or `Variant`. Without it, they get the one variant that replays most of them.
pub fn read(source: impl Read, variant: Option<Variant>) -> impl Iterator<Item = Game> {
    let source = plygrid_files::as_utf8(source);
    let mut sheets = Sheets { source, buffer: Vec::new(), used: 0, line: 1, has_ended: false, failure: None };
    let (mut sample, mut candidates, mut last_named) = (VecDeque::new(), None, None);
    (1..).map_while(move |number| {
        let mut sheet = sample.pop_front().or_else(|| sheets.next())?;
        let named = named_variant(&sheet);
        if named.clone().or(variant.map(Ok)) == Some(Ok(Variant::English)) {
            turn_if_white_begins(&mut sheet);
        }
        let (variant, attempt) = match (named, variant) {
            (Some(Ok(named)), _) => (Some(*last_named.insert(named)), attempt(&sheet, named)),
            (Some(Err(refusal)), _) => (None, Err(refusal)),
            (None, Some(given)) => (variant, attempt(&sheet, given)),
            (None, None) => {
                match candidates.get_or_insert_with(|| recognise(&sheet, &mut sheets, &mut sample, last_named)) {
                    Ok(candidates) => choose(&sheet, candidates),
                    Err(cause) => (None, Err((sheet.start, cause.clone()))),
                }
            }
        };
        Some(build(sheet, number, variant, attempt))
    })
}

fn named_variant(sheet: &Sheet) -> Option<Result<Variant, (u32, String)>> {
    let placed = |offset, read: Result<_, _>| read.map_err(|refusal| (offset, refusal));
    let by_number = sheet.tag("GameType").and_then(|(value, offset)| Some(placed(offset, game_type::read(value)?)));
    let Some((name, offset)) = sheet.tag("Variant") else { return by_number };
    match (by_number, game_type::read_name(name)) {
        (Some(Ok(numbered)), Naming::Variant(named)) if named != numbered => {
            Some(Err((offset, format!("the Variant tag says {}, and GameType {}", named.name(), numbered.name()))))
        }
        (None, Naming::Variant(named)) => Some(Ok(named)),
        (_, Naming::OtherGame) | (None, Naming::Unknown) => Some(Err((offset, game_type::refuse_name(name)))),
        (by_number, _) => by_number,
    }
}

/// Some sites let the first player of English draughts start from rank 1, which is Black's side turned round.
fn turn_if_white_begins(sheet: &mut Sheet) {
    let first = sheet.tokens.iter().find_map(|token| match token.kind {
        Kind::Move { first, .. } => Some((sheet.squares[first as usize], token.start)),
        _ => None,
    });
    let has_fen = sheet.tag("FEN").is_some_and(|(fen, _)| !fen.trim().is_empty());
    if let Some((21..=24, offset)) = first.filter(|_| !has_fen) {
        sheet.squares.iter_mut().filter(|square| (1..=32).contains(*square)).for_each(|square| *square = 33 - *square);
        sheet.warnings.push((offset, "the first player starts from rank 1, so the board is turned round".into()));
    }
}

fn is_whole(attempt: &Attempt) -> bool {
    attempt.as_ref().is_ok_and(|(_, line)| line.fault.is_none())
}

fn plies(attempt: &Attempt) -> usize {
    attempt.as_ref().map_or(0, |(_, line)| line.moves.len())
}

fn is_blank(sheet: &Sheet) -> bool {
    sheet.tag("FEN").is_none() && !sheet.tokens.iter().any(|token| matches!(token.kind, Kind::Move { .. }))
}

/// The variants that replay most games of a sample, and among those most moves. The sample is kept for later.
fn recognise(
    first: &Sheet,
    sheets: &mut impl Iterator<Item = Sheet>,
    sample: &mut VecDeque<Sheet>,
    last_named: Option<Variant>,
) -> Result<Vec<Variant>, String> {
    let (mut scores, mut tried, mut bytes, mut named) = ([(0, 0); Variant::ALL.len()], 0, 0, last_named);
    let mut count = |sheet: &Sheet| {
        match named_variant(sheet) {
            Some(variant) => named = named.or(variant.ok()),
            None if is_blank(sheet) => {}
            None => {
                tried += 1;
                for (score, attempt) in scores.iter_mut().zip(Variant::ALL.map(|variant| attempt(sheet, variant))) {
                    *score = (score.0 + usize::from(is_whole(&attempt)), score.1 + plies(&attempt));
                }
            }
        }
        let mut games = scores.map(|score| score.0);
        games.sort_unstable_by(|one, other| other.cmp(one));
        bytes += sheet.bytes.len();
        games[0] < games[1] + CLEAR_LEAD && bytes < SAMPLE_BYTES.min(longest_game())
    };
    let mut wants_more = count(first);
    while let Some(sheet) = (wants_more && sample.len() < SAMPLE_GAMES).then(|| sheets.next()).flatten() {
        wants_more = count(&sheet);
        sample.push_back(sheet);
    }
    let best = scores.into_iter().max().unwrap_or_default();
    let leaders =
        Vec::from_iter(Variant::ALL.into_iter().zip(scores).filter(|&(_, score)| score == best).map(|(one, _)| one));
    // The many 8x8 games are so alike that each replays a few games of the others.
    if tried >= CLEAR_LEAD && 2 * best.0 < tried && leaders[0] != Variant::International {
        let advice = format!("--variant {} comes nearest, with {} of {tried} games", leaders[0].name(), best.0);
        let cause = "no supported variant replays most of the file, which may be Czech, Italian or the like";
        return Err(format!("there is no GameType tag, and {cause}; {advice}"));
    }
    Ok(named.filter(|named| leaders.contains(named)).map_or(leaders, |named| vec![named]))
}

/// One game's variant. It is another than the file's only if none of the moves fit that, and all fit just one other.
fn choose(sheet: &Sheet, candidates: &[Variant]) -> (Option<Variant>, Attempt) {
    let likeliest = attempt(sheet, candidates[0]);
    if (candidates.len() == 1 && (is_whole(&likeliest) || plies(&likeliest) > 0)) || is_blank(sheet) {
        return (Some(candidates[0]), likeliest);
    }
    let fitting =
        |variants: &[Variant]| Vec::from_iter(variants.iter().copied().filter(|&one| is_whole(&attempt(sheet, one))));
    let under = |variant| (Some(variant), attempt(sheet, variant));
    match (&fitting(candidates)[..], &fitting(&Variant::ALL)[..]) {
        (&[only], _) => under(only),
        ([], &[only]) if plies(&likeliest) == 0 && plies(&attempt(sheet, only)) > 1 => under(only),
        ([], _) => (Some(candidates[0]), likeliest),
        (several, _) => {
            let flags = Vec::from_iter(several.iter().map(|one| format!("--variant {}", one.name()))).join(" or ");
            let cause = format!("there is no GameType tag, and several variants replay it; give {flags}");
            (None, Err((sheet.start, cause)))
        }
    }
}

/// The games of a source, as tokens.
struct Sheets<R> {
    source: R,
    buffer: Vec<u8>,
    used: usize,
    /// That of the first unused byte.
    line: usize,
    has_ended: bool,
    failure: Option<String>,
}

impl<R: Read> Sheets<R> {
    /// Drops what has been used, and reads as much again as is left, so that a long game is scanned few times.
    fn fill(&mut self) {
        self.buffer.drain(..std::mem::take(&mut self.used));
        let wanted = self.buffer.len().max(CHUNK_BYTES) as u64;
        let read = (&mut self.source).take(wanted).read_to_end(&mut self.buffer);
        self.failure = read.as_ref().err().map(|error| format!("the rest cannot be read: {error}"));
        self.has_ended = !read.is_ok_and(|read| read as u64 == wanted);
    }

    fn consume(&mut self, bytes: usize) {
        self.line += count_lines(&self.buffer[self.used..][..bytes]);
        self.used += bytes;
    }

    /// Passes over a game that is too long, up to the next `Event` tag that begins a line.
    fn skip_game(&mut self, mut from: usize) {
        const NEXT_GAME: &[u8] = b"\n[Event ";
        loop {
            let rest = &self.buffer[self.used + from..];
            let found = rest.windows(NEXT_GAME.len()).position(|window| window == NEXT_GAME).map(|at| at + 1);
            if found.is_some() || self.has_ended {
                return self.consume(from + found.unwrap_or(rest.len()));
            }
            let mut passed = from + rest.len().saturating_sub(NEXT_GAME.len());
            passed -= usize::from(passed > 0 && self.buffer[self.used + passed - 1] == b'\r');
            self.consume(passed);
            self.fill();
            from = 0;
        }
    }
}

impl<R: Read> Iterator for Sheets<R> {
    type Item = Sheet;

    fn next(&mut self) -> Option<Sheet> {
        let first_line = self.line;
        let spoiled = |cause| Sheet { first_line, fault: Some((0, cause)), ..Sheet::default() };
        loop {
            let rest = &self.buffer[self.used..];
            let (sheet, seen) = first_game(rest);
            let ends_within = |length: usize| length + MARGIN_BYTES < rest.len();
            let is_full = rest.len() >= longest_game();
            match sheet {
                // A comment that is never closed makes the lexer look further than the game goes.
                Some(sheet) if self.has_ended || ends_within(seen) || (is_full && ends_within(sheet.bytes.len())) => {
                    self.consume(sheet.bytes.len());
                    return Some(Sheet { first_line, ..sheet });
                }
                None if self.has_ended => return self.failure.take().map(spoiled),
                _ if is_full => {
                    self.skip_game(sheet.map_or(0, |sheet| sheet.start as usize));
                    let limit = match longest_game() {
                        MAX_GAME_BYTES => format!("{} MiB", MAX_GAME_BYTES >> 20),
                        bytes => format!("{} KiB, which --memory sets", bytes >> 10),
                    };
                    return Some(spoiled(format!("it is longer than the limit of {limit}")));
                }
                _ => self.fill(),
            }
        }
    }
}
