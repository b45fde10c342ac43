//! Moves and boards as text.

use std::ops::ControlFlow;

use plygrid_game::{Game, MoveStyle, Notation, Side};

use crate::board::{Bit, bits};
use crate::position::{Move, Position};
use crate::{Draughts, Piece, Rules, Variant, fen};

impl<V: Rules> Draughts<V> {
    /// Appends the legal moves that these square numbers could mean. They are either the start, any of the landing
    /// squares in order and the end, as in PDN, or the start, the end and the taken pieces, as in Hub.
    pub fn append_moves_through(&self, position: &Position, squares: &[u32], moves: &mut Vec<Move>) {
        let variant = self.variant();
        let [first, rest @ ..] = squares else { return };
        let [stops @ .., last] = rest else { return };
        if !squares.iter().all(|number| (1..=variant.squares()).contains(number)) {
            return;
        }
        let [from, second, to] = [first, &rest[0], last].map(|&number| variant.bit_of(number));
        if !position.must_capture(variant) {
            return moves
                .extend((stops.is_empty() && position.can_go(variant, from, to)).then(|| Move::new(from, to, 0)));
        }
        let taken = rest[1..].iter().fold(0, |taken, &number| taken | 1 << variant.bit_of(number));
        let follows = |route: &Vec<Bit>| {
            let mut landings = route[1..route.len() - 1].iter();
            stops.iter().all(|&stop| landings.any(|&landing| landing == variant.bit_of(stop)))
        };
        let is_pdn =
            |legal: Move| legal.to() == to && (stops.is_empty() || position.routes(variant, legal).iter().any(follows));
        let _ = position.for_each_capture(variant, |legal| -> ControlFlow<()> {
            if legal.from() == from && ((legal.to() == second && legal.captured() == taken) || is_pdn(legal)) {
                moves.push(legal);
            }
            ControlFlow::Continue(())
        });
    }

    /// Whether a move that goes through these squares lands on no others. Where captures need not be the longest, that
    /// tells a capture from a longer one with the same ends.
    pub fn is_whole_route(&self, played: Move, squares: &[u32]) -> bool {
        played.captured().count_ones() as usize + 1 == squares.len()
    }
}

/// The square numbers of a move's text.
fn read_squares(variant: Variant, text: &str) -> Option<Vec<u32>> {
    let mut squares = Vec::new();
    for part in text.trim_end_matches(['!', '?']).split(['-', 'x', 'X', ':', '×', '–']).map(str::trim) {
        match (part.parse(), part.as_bytes().as_chunks()) {
            (Ok(number), _) => squares.push(Some(number).filter(|number| (1..=variant.squares()).contains(number))),
            (_, (names @ [_, ..], [])) => {
                squares.extend(names.iter().map(|&[file, rank]| variant.number_of_name(file, rank)));
            }
            _ => return None,
        }
    }
    squares.into_iter().collect::<Option<Vec<_>>>().filter(|squares| squares.len() >= 2)
}

fn diagram(variant: Variant, contents: &[Option<Piece>]) -> String {
    let symbol = |piece: &Option<Piece>| {
        piece.map_or(".", |piece| [["w", "W"], ["b", "B"]][piece.side as usize][usize::from(piece.is_king)])
    };
    let (width, mut text) = (variant.width() as usize, String::new());
    for (row, pieces) in contents.chunks(width / 2).enumerate() {
        let indented =
            if row % 2 == 0 { "  " } else { "" }.to_owned() + &Vec::from_iter(pieces.iter().map(symbol)).join("   ");
        text += &match variant.is_algebraic() {
            true => format!("{:>3}  {indented}\n", width - row),
            false => format!("{:>3}  {indented:<2$}  {}\n", row * width / 2 + 1, (row + 1) * width / 2, 2 * width - 1),
        };
    }
    text + if variant.is_algebraic() { "     a b c d e f g h\n" } else { "" }
}

impl<V: Rules> Notation for Draughts<V> {
    fn write_position(&self, position: &Position) -> String {
        fen::write(self.variant(), position)
    }

    fn diagram(&self, position: &Position) -> String {
        diagram(self.variant(), &self.contents(position))
            + if position.turn == Side::First { "White to move" } else { "Black to move" }
    }

    fn write_move(&self, position: &Position, played: Move, style: MoveStyle) -> String {
        let (variant, mut squares) = (self.variant(), vec![played.from(), played.to()]);
        let separator = match style {
            _ if played.captured() == 0 => "-",
            MoveStyle::Standard if variant == Variant::Russian => ":",
            _ => "x",
        };
        if style == MoveStyle::Hub {
            squares.extend(bits(played.captured()));
            return Vec::from_iter(squares.into_iter().map(|bit| variant.number_of(bit).to_string())).join(separator);
        }
        let shares_ends = |&other: &Move| other != played && other.ends() == played.ends();
        if played.captured() != 0 && self.moves(position).iter().any(shares_ends) {
            squares = position.routes(variant, played).into_iter().next().unwrap_or(squares);
        }
        Vec::from_iter(squares.into_iter().map(|bit| variant.square_name(bit))).join(separator)
    }

    fn read_move(&self, position: &Position, text: &str) -> Result<Move, String> {
        let squares = read_squares(self.variant(), text).ok_or(match self.variant() {
            Variant::International => "it is not a move such as 32-28 or 28x19, on squares 1 to 50",
            Variant::English => "it is not a move such as 11-15 or 15x24, on squares 1 to 32",
            _ => "it is not a move such as c3-d4 or d4xf6, on the dark squares or on 1 to 32",
        })?;
        let (legal, mut named) = (self.moves(position), Vec::new());
        self.append_moves_through(position, &squares, &mut named);
        let write = |&one: &Move| self.write_move(position, one, MoveStyle::Standard);
        let spell = |moves: &[Move]| Vec::from_iter(moves.iter().map(write)).join(" ");
        match named[..] {
            [only] => Ok(only),
            [] if legal.is_empty() => Err("the game is over".into()),
            [] => Err(format!("it is not legal; the legal moves are {}", spell(&legal))),
            _ if let Some(&whole) = named.iter().find(|&&one| self.is_whole_route(one, &squares)) => Ok(whole),
            _ => Err(format!("it is ambiguous; write one of {}", spell(&named))),
        }
    }
}
