//! A game whose moves are legal.

use plygrid_draughts::{Draughts, DrawRules, Move, Position, Variant};
use plygrid_game::{Game as _, MoveStyle, Notation, Record, Side};

/// One element of a game's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// A legal move.
    Move(Move),
    /// A run of `!` and `?` after a move.
    Strength(String),
    /// A numeric annotation glyph, such as `$2`.
    Nag(u32),
    /// Any text.
    Comment(String),
    /// The start of a variation, which replaces the move before it.
    Open,
    /// Its end.
    Close,
    /// A new position in mid-game.
    Setup(Position),
}

/// One game of a file, played through as far as it is legal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Game {
    /// Its place in the file, from 1.
    pub number: usize,
    /// The line on which it begins.
    pub line: usize,
    /// Names and values, in the file's order.
    pub tags: Vec<(String, String)>,
    /// Its rules, unless they are unknown or not supported.
    pub variant: Option<Variant>,
    /// The first position, unless the rules or the FEN are at fault.
    pub start: Option<Position>,
    /// Moves, comments and variations, in order. Text that could not be played is kept as a comment.
    pub items: Vec<Item>,
    /// The `Result` tag, or else the result that ends the moves. An unfinished game has none.
    pub result: Option<String>,
    /// The first thing that is wrong with its tags or main line, with the game's number and the line.
    pub error: Option<String>,
    /// Faults that did not harm the main line, in the same form.
    pub warnings: Vec<String>,
    /// What to add to the move numbers, for a game that does not begin at 1.
    pub(crate) moves_before: u32,
}

impl Game {
    /// A game from `start` or a FEN, and moves in PDN or Hub notation. The error is for the user.
    pub fn from_moves(
        variant: Variant,
        tags: Vec<(String, String)>,
        start: &str,
        moves: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Game, String> {
        let mut game = Game { tags, variant: Some(variant), ..Game::default() };
        let rules = game.rules();
        let mut position = rules.read_position(start).map_err(|fault| format!("bad position: {fault}"))?;
        game.start = Some(position);
        for text in moves {
            let text = text.as_ref();
            let played = rules.read_move(&position, text).map_err(|cause| format!("cannot play {text:?}: {cause}"))?;
            game.items.push(Item::Move(played));
            position = rules.play(&position, played);
        }
        Ok(game)
    }

    /// The value of a tag, whatever the case of its name.
    pub fn tag(&self, name: &str) -> Option<&str> {
        crate::tags::find(&self.tags, name)
    }

    /// Whether its result is a draw, in either style.
    pub fn is_draw(&self) -> bool {
        self.result.as_deref().map(crate::replay::meaning) == Some("1/2-1/2")
    }

    /// The rules by which its moves are played and spelled. A record may go on past a draw that nobody claimed.
    pub fn rules(&self) -> Draughts<Variant> {
        rules_of(self.variant.unwrap_or_default())
    }

    /// The items outside variations, each with its place in `items` and the position before it.
    pub fn main_line(&self) -> impl Iterator<Item = (usize, &Item, Position)> {
        let (rules, mut nesting) = (self.rules(), 0usize);
        let mut position = self.start.unwrap_or_else(|| rules.start());
        self.items.iter().enumerate().filter_map(move |(place, item)| {
            let before = position;
            match *item {
                Item::Open => nesting += 1,
                Item::Close => {
                    nesting = nesting.saturating_sub(1);
                    return None;
                }
                Item::Move(played) if nesting == 0 => position = rules.play(&before, played),
                Item::Setup(next) if nesting == 0 => position = next,
                _ => {}
            }
            (nesting == 0).then_some((place, item, before))
        })
    }

    /// The length of the main line, and the position after it as a FEN.
    pub fn ending(&self) -> (usize, Option<String>) {
        let (rules, mut plies, mut end) = (self.rules(), 0, self.start);
        for (_, item, before) in self.main_line() {
            match *item {
                Item::Move(played) => (plies, end) = (plies + 1, Some(rules.play(&before, played))),
                Item::Setup(next) => end = Some(next),
                _ => {}
            }
        }
        (plies, end.map(|end| rules.write_position(&end)))
    }

    /// The number of the main line's move after this many plies, and whether it is the second of its pair.
    pub fn move_number(&self, plies: usize) -> (usize, bool) {
        let plies = plies + usize::from(self.start.is_some_and(|start| self.moves_second(&start)));
        (self.moves_before as usize + plies / 2 + 1, plies % 2 == 1)
    }

    pub(crate) fn moves_second(&self, position: &Position) -> bool {
        let first: Side = self.rules().variant().first_mover();
        self.rules().turn(position) != first
    }

    /// A position of this game as `draughts/VARIANT:FEN`, which any job takes.
    pub fn position_text(&self, position: &Position) -> String {
        self.rules().variant().qualify(&self.rules().write_position(position))
    }

    /// The main line as text, up to any new position in mid-game.
    pub fn record(&self) -> Record {
        let line = self.main_line().take_while(|(_, item, _)| !matches!(item, Item::Setup(_)));
        let moves = line.filter_map(|(_, item, before)| match *item {
            Item::Move(played) => Some(self.rules().write_move(&before, played, MoveStyle::Standard)),
            _ => None,
        });
        Record {
            number: self.number,
            line: self.line,
            tags: self.tags.clone(),
            start: self.start.map(|start| self.position_text(&start)).unwrap_or_default(),
            moves: moves.collect(),
            final_fen: self.ending().1,
            result: crate::tokens::RESULTS.into_iter().find(|&known| Some(known) == self.result.as_deref()),
            error: self.error.clone(),
        }
    }
}

pub(crate) fn rules_of(variant: Variant) -> Draughts<Variant> {
    Draughts::of(variant, DrawRules::None)
}
