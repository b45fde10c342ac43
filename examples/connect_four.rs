//! A game from outside the catalog: the whole command line, with Connect Four.
//!
//! `cargo run --release --example connect_four -- solve connect-four:64115442265757253615`

use std::ops::ControlFlow;
use std::process::ExitCode;

use plygrid::game::{Depth, Evaluation, Game, Key, MoveStyle, Notation, Score, Side, score};

const COLUMNS: u8 = 7;
const ROWS: u8 = 6;
const CELLS: u8 = COLUMNS * ROWS;
/// A bitboard has a spare bit above each column, so that no line wraps round.
const STRIDE: u8 = ROWS + 1;
/// The middle columns are usually best.
const ORDER: [u8; COLUMNS as usize] = [3, 2, 4, 1, 5, 0, 6];

#[derive(Clone, Copy, Debug, Default)]
struct Board {
    /// The discs of the player to move, and of the other.
    own: u64,
    other: u64,
    /// The columns played, three bits each and the last lowest. They only name the position.
    played: u128,
}

impl Board {
    fn discs(&self) -> u8 {
        (self.own | self.other).count_ones() as u8
    }

    fn height(&self, column: u8) -> u8 {
        ((self.own | self.other) >> (column * STRIDE)).trailing_ones() as u8
    }

    /// Whether the last move made four in a row.
    fn is_lost(&self) -> bool {
        [1, STRIDE - 1, STRIDE, STRIDE + 1].into_iter().any(|step| {
            let pairs = self.other & (self.other >> step);
            pairs & (pairs >> (2 * step)) != 0
        })
    }
}

struct ConnectFour;

impl Game for ConnectFour {
    type State = Board;
    type Move = u8;

    fn turn(&self, board: &Board) -> Side {
        if board.discs().is_multiple_of(2) { Side::First } else { Side::Second }
    }

    fn for_each_move<B>(&self, board: &Board, visit: impl FnMut(u8) -> ControlFlow<B>) -> ControlFlow<B> {
        let is_over = board.is_lost();
        ORDER.into_iter().filter(|&column| !is_over && board.height(column) < ROWS).try_for_each(visit)
    }

    fn play(&self, board: &Board, column: u8) -> Board {
        let disc = 1 << (column * STRIDE + board.height(column));
        Board { own: board.other, other: board.own | disc, played: board.played << 3 | u128::from(column) }
    }

    fn key(&self, board: &Board) -> Key {
        Key::of_pair(board.own, board.other)
    }

    fn identity(&self) -> String {
        "connect-four 7x6".into()
    }

    fn score_when_stuck(&self, board: &Board, ply: usize) -> Score {
        if board.is_lost() { score::loss_at(ply) } else { 0 }
    }

    fn move_slot(&self, board: &Board, column: u8) -> usize {
        2 * usize::from(column * STRIDE + board.height(column)) + usize::from(board.discs() % 2)
    }

    fn may_be_drawn(&self, board: &Board, depth: Depth) -> bool {
        depth >= CELLS - board.discs()
    }
}

impl Notation for ConnectFour {
    fn write_position(&self, board: &Board) -> String {
        let columns = (0..board.discs()).rev().map(|age| char::from(b'1' + (board.played >> (3 * age) & 7) as u8));
        format!("connect-four:{}", String::from_iter(columns))
    }

    fn diagram(&self, board: &Board) -> String {
        let (own, other) = if self.turn(board) == Side::First { (" X", " O") } else { (" O", " X") };
        let cell = |column: u8, row: u8| match 1 << (column * STRIDE + row) {
            disc if board.own & disc != 0 => own,
            disc if board.other & disc != 0 => other,
            _ => " .",
        };
        (0..ROWS).rev().map(|row| String::from_iter((0..COLUMNS).map(|column| cell(column, row))) + "\n").collect()
    }

    fn write_move(&self, _: &Board, column: u8, _: MoveStyle) -> String {
        (column + 1).to_string()
    }

    fn read_move(&self, board: &Board, text: &str) -> Result<u8, String> {
        let column = self.moves(board).into_iter().find(|column| (column + 1).to_string() == text);
        column.ok_or_else(|| format!("{text:?} is not a column from 1 to 7 that can be played"))
    }
}

/// A disc is worth more the nearer it is to the middle.
struct Centre;

impl Centre {
    fn worth(column: u8) -> Score {
        3 - Score::from(column.abs_diff(COLUMNS / 2))
    }
}

impl Evaluation<ConnectFour> for Centre {
    fn identity(&self) -> String {
        "centre-1".into()
    }

    fn tally(&self, board: &Board) -> Score {
        let count = |discs: u64, column: u8| (discs >> (column * STRIDE) & ((1 << ROWS) - 1)).count_ones() as Score;
        (0..COLUMNS).map(|column| Centre::worth(column) * (count(board.own, column) - count(board.other, column))).sum()
    }

    fn gain(&self, _: &Board, column: u8) -> Score {
        Centre::worth(column)
    }
}

fn read(text: &str) -> Result<(ConnectFour, Centre, Board), String> {
    let mut board = Board::default();
    for (number, symbol) in (1..).zip(text.chars()) {
        let column =
            ConnectFour.read_move(&board, &symbol.to_string()).map_err(|cause| format!("move {number}: {cause}"))?;
        board = ConnectFour.play(&board, column);
    }
    Ok((ConnectFour, Centre, board))
}

fn main() -> Result<ExitCode, plygrid::SetupError> {
    plygrid::register_game("the columns played, from 1", "connect-four:64115442265757253615", read)?;
    Ok(plygrid::main())
}
