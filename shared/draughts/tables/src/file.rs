//! A table as a file: its counts, its bytes in blocks that are inflated when they are first probed, and its long games.

use std::sync::OnceLock;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use plygrid_files::{FileError, Parcel};
use serde::Serialize;

use crate::allowance::Allowance;
use crate::board::Placement;
use crate::codes::{Code, Codes, LISTED};
use crate::index::Index;
use crate::{Outcome, Slice};

const FORMAT: u32 = 1;
/// Small enough that a timed search does not notice the first probe of a block.
const BLOCK: usize = 1 << 15;
const COMPRESSION_LEVEL: u8 = 4;
/// The words of the header for each slice.
const COUNT_WORDS: usize = 8;
/// A place and its code.
const LISTED_BYTES: usize = 8;

/// What a slice holds, with White to move. The quiet positions are those without a capture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Counts {
    pub white_men: u8,
    pub white_kings: u8,
    pub black_men: u8,
    pub black_kings: u8,
    pub positions: u64,
    pub wins: u32,
    pub draws: u32,
    pub losses: u32,
    pub quiet_wins: u32,
    pub quiet_draws: u32,
    pub quiet_losses: u32,
    pub longest_win: Option<u32>,
    pub longest_loss: Option<u32>,
}

impl Counts {
    /// These together with those of another part of the slice.
    pub fn plus(self, other: Counts) -> Counts {
        Counts {
            positions: self.positions + other.positions,
            wins: self.wins.saturating_add(other.wins),
            draws: self.draws.saturating_add(other.draws),
            losses: self.losses.saturating_add(other.losses),
            quiet_wins: self.quiet_wins.saturating_add(other.quiet_wins),
            quiet_draws: self.quiet_draws.saturating_add(other.quiet_draws),
            quiet_losses: self.quiet_losses.saturating_add(other.quiet_losses),
            longest_win: self.longest_win.max(other.longest_win),
            longest_loss: self.longest_loss.max(other.longest_loss),
            ..self
        }
    }
}

/// By code, how many of a slice's positions have it: those with a capture, and then the quiet ones.
pub(crate) type Histogram = Vec<[u32; 2]>;

/// Wins, draws and losses; the same for quiet positions; and the codes of the longest win and loss.
fn count_words(histogram: &Histogram) -> [u32; COUNT_WORDS] {
    let mut words = [0; COUNT_WORDS];
    for (code, &[captures, quiet]) in (0..).zip(histogram) {
        let result = match Outcome::of_code(code) {
            Outcome::Win(_) => 0,
            Outcome::Draw => 1,
            Outcome::Loss(_) => 2,
        };
        words[result] += captures + quiet;
        words[3 + result] += quiet;
        if code != 0 && captures + quiet > 0 {
            words[6 + result / 2] = code.into();
        }
    }
    words
}

/// `goes_on` is asked after each block.
pub(crate) fn write(histograms: &[Histogram], codes: &Codes, mut goes_on: impl FnMut() -> bool) -> Option<Vec<u8>> {
    let (mut words, mut blocks) = (vec![FORMAT], Vec::new());
    words.extend(histograms.iter().flat_map(count_words));
    for block in codes.bytes.chunks(BLOCK) {
        blocks.extend(compress_to_vec(block, COMPRESSION_LEVEL));
        words.push(blocks.len() as u32);
        goes_on().then_some(())?;
    }
    let listed = codes.listed.iter().flat_map(|(&place, &code)| [place, code.into()]).flat_map(u32::to_le_bytes);
    Some(words.into_iter().flat_map(u32::to_le_bytes).chain(blocks).chain(listed).collect())
}

fn damaged(table: Slice) -> FileError {
    FileError::Damaged { file: table.file(), cause: "it is not this table" }
}

/// The first `count` words after the format's number.
fn header(table: Slice, contents: &[u8], count: usize) -> Result<Vec<u32>, FileError> {
    let mut words = contents.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    match words.next() {
        Some(found) if found > FORMAT => Err(FileError::TooNew { file: table.file(), found }),
        Some(FORMAT) if words.len() >= count => Ok(words.take(count).collect()),
        _ => Err(damaged(table)),
    }
}

/// The counts of a table's one or two slices, from the first bytes of its file's contents.
pub fn summary(table: Slice, head: &[u8]) -> Result<Vec<Counts>, FileError> {
    let words = header(table, head, table.halves().len() * COUNT_WORDS)?;
    let describe = |(slice, words): (Slice, &[u32; COUNT_WORDS])| {
        let [white_men, white_kings, black_men, black_kings] = slice.material;
        let [wins, draws, losses, quiet_wins, quiet_draws, quiet_losses, win_code, loss_code] = *words;
        Counts {
            white_men,
            white_kings,
            black_men,
            black_kings,
            positions: [wins, draws, losses].into_iter().map(u64::from).sum(),
            wins,
            draws,
            losses,
            quiet_wins,
            quiet_draws,
            quiet_losses,
            longest_win: win_code.checked_sub(1),
            longest_loss: loss_code.checked_sub(1),
        }
    };
    Ok(table.halves().into_iter().zip(words.as_chunks().0).map(describe).collect())
}

/// An open table.
pub(crate) struct Table {
    slice: Slice,
    /// For the slice that names the table, and for its mirror image, whose places follow.
    indices: [Index; 2],
    places: usize,
    parcel: Parcel,
    /// Where each block begins in the contents, and where the last one ends.
    starts: Vec<usize>,
    blocks: Box<[OnceLock<Box<[u8]>>]>,
}

impl Table {
    pub(crate) fn open(slice: Slice, parcel: Parcel) -> Result<Table, FileError> {
        let (indices, halves) = ([slice, slice.mirror()].map(Index::of), slice.halves().len());
        let places = indices[0].len() * halves;
        let words = header(slice, parcel.contents(), halves * COUNT_WORDS + places.div_ceil(BLOCK))?;
        let ends = &words[halves * COUNT_WORDS..];
        let starts = [0].iter().chain(ends).map(|&offset| 4 * (1 + words.len()) + offset as usize).collect();
        Ok(Table { slice, indices, places, parcel, starts, blocks: ends.iter().map(|_| OnceLock::new()).collect() })
    }

    /// The code of a placement in one of its slices.
    #[inline]
    pub(crate) fn code(&self, slice: Slice, placement: Placement, allowance: &Allowance) -> Result<Code, FileError> {
        let half = usize::from(slice != self.slice);
        let place = half * (self.places / 2) + self.indices[half].place(placement);
        let byte = match self.blocks[place / BLOCK].get() {
            Some(block) => block[place % BLOCK],
            None => self.inflate(place, allowance)?,
        };
        if byte == LISTED { self.listed(place).ok_or_else(|| damaged(self.slice)) } else { Ok(byte.into()) }
    }

    #[cold]
    fn listed(&self, place: usize) -> Option<Code> {
        let entries = self.parcel.contents().get(*self.starts.last()?..)?.as_chunks::<LISTED_BYTES>().0;
        let found = entries.binary_search_by_key(&(place as u32), |&entry| u64::from_le_bytes(entry) as u32).ok()?;
        Code::try_from(u64::from_le_bytes(entries[found]) >> 32).ok()
    }

    /// The byte at a place. Without memory to keep its block, every probe inflates that again.
    #[cold]
    fn inflate(&self, place: usize, allowance: &Allowance) -> Result<u8, FileError> {
        let number = place / BLOCK;
        let packed = self.parcel.contents().get(self.starts[number]..self.starts[number + 1]);
        let block = packed.and_then(|packed| decompress_to_vec_with_limit(packed, BLOCK).ok());
        let block = block.filter(|block| block.len() == BLOCK.min(self.places - number * BLOCK));
        let block = block.ok_or_else(|| damaged(self.slice))?;
        let code = block[place % BLOCK];
        if allowance.add_block(block.len()) {
            self.blocks[number].get_or_init(|| block.into());
        }
        Ok(code)
    }
}
