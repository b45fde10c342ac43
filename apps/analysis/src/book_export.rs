//! A book's likeliest lines as one game with variations.

use std::collections::BTreeMap;

use plygrid_game::Side;
use plygrid_pdn::{Game, Item};
use plygrid_play::book::{Book, BookMove};
use plygrid_play::{Appraisal, Board};
use plygrid_run::RunError;

use crate::review::{Review, Value};
use crate::{annotate, html};

/// The best move is the main line at each point.
pub struct BookExport {
    game: Game,
    start: Option<Value>,
    /// By the place of a move among the game's items.
    values: BTreeMap<usize, Value>,
    title: String,
    settings: String,
}

/// What is still to be written, with the next last.
enum Pending {
    Item(Item),
    Move(Side, BookMove),
    Position(Board),
}

fn value(side: Side, one: &BookMove) -> Value {
    Value::of(&Appraisal { score: one.score, depth: one.depth, proved: one.is_proved, pv: Vec::new() }, side)
}

impl BookExport {
    /// Up to so many positions of a book, from a board's on.
    pub fn new(book: &Book, title: String, start: &Board, most_positions: usize) -> Result<BookExport, RunError> {
        let tags = vec![("Event".into(), title.clone()), ("Result".into(), "*".into())];
        let mut game = Game::from_moves(start.variant(), tags, &start.fen(), [""; 0]).map_err(RunError::Failed)?;
        game.number = 1;
        let (goes_on, mut values) = (book.likeliest(start, most_positions), BTreeMap::new());
        let mut pending = vec![Pending::Position(start.clone())];
        while let Some(next) = pending.pop() {
            match next {
                Pending::Item(item) => game.items.push(item),
                Pending::Move(side, one) => {
                    values.insert(game.items.len(), value(side, &one));
                    game.items.push(Item::Move(one.played));
                }
                Pending::Position(board) => pending.extend(spell_out(book, &board, &goes_on).into_iter().rev()),
            }
        }
        let start = book.moves(start).first().map(|best| value(start.turn(), best));
        let start = Some(start.ok_or_else(|| RunError::bad("the book has no moves for this position"))?);
        Ok(BookExport { game, start, values, title, settings: book.settings().into() })
    }

    fn review(&self) -> Review<'_> {
        Review::of_values(&self.game, self.start, self.values.clone())
    }

    /// As PDN.
    pub fn to_pdn(&self) -> String {
        annotate::annotated(&self.review(), &self.settings).to_string()
    }

    /// As a page to click through.
    pub fn to_html(&self) -> String {
        let subtitle = "The best move comes first, and the others follow in brackets. Point at a move for its score.";
        html::head(&self.title, subtitle, &self.settings) + &html::section(&self.review()) + &html::tail()
    }
}

/// The best move, each other that the export follows as a variation, and then what follows the best.
fn spell_out(book: &Book, board: &Board, goes_on: &impl Fn(&Board, &BookMove) -> bool) -> Vec<Pending> {
    let (mut parts, mut main_line) = (Vec::new(), None);
    for (rank, one) in book.moves(board).into_iter().enumerate() {
        let mut next = board.clone();
        next.play(one.played);
        let sequel = goes_on(board, &one).then_some(Pending::Position(next));
        let played = Pending::Move(board.turn(), one);
        match sequel {
            _ if rank == 0 => {
                parts.push(played);
                main_line = sequel;
            }
            Some(sequel) => parts.extend([Pending::Item(Item::Open), played, sequel, Pending::Item(Item::Close)]),
            None => {}
        }
    }
    parts.into_iter().chain(main_line).collect()
}
