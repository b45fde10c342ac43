//! The options that a Hub client can see and set.

use std::ops::RangeInclusive;
use std::time::Duration;

use plygrid_draughts::Variant;
use plygrid_play::{Board, hub_variant};
use plygrid_protocols::hub::Line;
use plygrid_run::RunError;

use super::Engine;
use crate::OwnBook;

const THREADS: RangeInclusive<u64> = 1..=plygrid_proto::MAX_THREADS as u64;
/// The binary logarithm of the table's entries, as Scan has it.
const TABLE_SIZES: RangeInclusive<u64> = 12..=32;
const ENTRY_BYTES: u64 = 16;
const OVERHEADS_MS: RangeInclusive<u64> = 0..=10_000;
const VARIETIES: RangeInclusive<u64> = 0..=OwnBook::MOST_VARIETY as u64;

impl Engine {
    pub(super) fn parameters(&self) -> [Line; 10] {
        let parameter = |name, value: &dyn std::fmt::Display, kind| {
            Line::new("param").with("name", name).with("value", value).with("type", kind)
        };
        let whole = |name, value: u64, range: RangeInclusive<u64>| {
            parameter(name, &value, "int").with("min", range.start()).with("max", range.end())
        };
        let (settings, variant) = (&self.settings, hub_variant(self.variant.unwrap_or_default()));
        let eval = if settings.search.eval.is_empty() { "default" } else { &settings.search.eval };
        [
            parameter("variant", &variant, "enum").with("values", Variant::ALL.map(hub_variant).join(" ")),
            parameter("ponder", &self.ponders, "bool"),
            whole("threads", settings.threads as u64, THREADS),
            whole("tt-size", (settings.table_bytes / ENTRY_BYTES).max(1).ilog2().into(), TABLE_SIZES),
            whole("move-overhead", settings.overhead.as_millis() as u64, OVERHEADS_MS),
            parameter("eval", &eval, "string"),
            parameter("book", &settings.book.is_on(), "bool"),
            parameter("book-file", &settings.book.name(), "string"),
            whole("book-ply", settings.book.variety.plies.into(), VARIETIES),
            whole("book-margin", settings.book.variety.margin.into(), VARIETIES),
        ]
    }

    /// Clients send other engines' options too, which are passed over.
    pub(super) fn set(&mut self, name: &str, value: &str) -> Result<(), RunError> {
        let whole = |range: RangeInclusive<u64>| match value.parse::<u64>() {
            Ok(number) => Ok(number.clamp(*range.start(), *range.end())),
            Err(_) => Err(RunError::BadInput(format!("{name} is {value:.40}, which is not a whole number"))),
        };
        let mut settings = self.settings.clone();
        match name.to_ascii_lowercase().as_str() {
            "variant" => {
                let is_usual = ["normal", "standard"].iter().any(|usual| usual.eq_ignore_ascii_case(value));
                let variant = if is_usual { Some(Variant::International) } else { Variant::named(value) };
                self.board.take_if(|_| variant != self.variant);
                self.variant = variant;
                variant.ok_or_else(|| RunError::BadInput(format!("the variant {value:.40} is not played here")))?;
            }
            "ponder" => self.ponders = value.eq_ignore_ascii_case("true"),
            "threads" => settings.threads = whole(THREADS)? as usize,
            "tt-size" => settings.table_bytes = ENTRY_BYTES << whole(TABLE_SIZES)?,
            "move-overhead" => settings.overhead = Duration::from_millis(whole(OVERHEADS_MS)?),
            "eval" => {
                settings.search.eval = if value == "default" { String::new() } else { value.into() };
                settings.check(&Board::start(self.variant.unwrap_or_default()))?;
            }
            "book" => settings.book.set(value, &self.settings.files)?,
            "book-file" => settings.book.load(value, &self.settings.files)?,
            "book-ply" => settings.book.variety.plies = whole(VARIETIES)? as u32,
            "book-margin" => settings.book.variety.margin = whole(VARIETIES)? as u32,
            _ => {}
        }
        let is_resized = (settings.threads, settings.table_bytes) != (self.settings.threads, self.settings.table_bytes);
        self.thinker.take_if(|_| is_resized);
        if let Some(thinker) = &mut self.thinker {
            (thinker.search.eval, thinker.overhead) = (settings.search.eval.clone(), settings.overhead);
            thinker.book = settings.book.clone();
        }
        self.settings = settings;
        Ok(())
    }
}
