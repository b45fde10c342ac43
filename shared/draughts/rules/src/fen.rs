//! FEN, read as people type it and written as PDN 3.0 asks.

use plygrid_game::Side;

use crate::Variant;
use crate::board::{Squares, bits};
use crate::position::Position;

/// Why a text is not a position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} at character {column} (a FEN looks like W:W31-50:B1-20 or B:WK47,28:B3)")]
pub struct FenError {
    cause: String,
    column: usize,
}

pub(crate) fn write(variant: Variant, position: &Position) -> String {
    let list = |side| {
        let piece =
            |bit: u32| format!("{}{}", if position.kings & 1 << bit != 0 { "K" } else { "" }, variant.square_name(bit));
        bits(position.pieces(side)).map(piece).collect::<Vec<_>>().join(",")
    };
    let turn = if position.turn == Side::First { 'W' } else { 'B' };
    format!("{turn}:W{}:B{}", list(Side::First), list(Side::Second))
}

/// `crowns` makes a king of a man on its crowning row, which is otherwise an error.
pub(crate) fn read(variant: Variant, text: &str, crowns: bool) -> Result<Position, FenError> {
    let mut reader = Reader::new(variant, text, crowns);
    reader.skip_tag();
    let turn = reader.colour().ok_or_else(|| reader.expected("W or B for the side to move"))?;
    let mut lists = [None, None];
    while lists.contains(&None) {
        if !reader.eat(':') {
            return Err(reader.expected(if lists == [None, None] { "':'" } else { "',' or ':' and the other colour" }));
        }
        let column = reader.column();
        // Some programs give an empty list no colour.
        let unlisted = if lists[0].is_none() { Side::First } else { Side::Second };
        let side = reader.colour().or(matches!(reader.peek(), Some(':' | '.')).then_some(unlisted));
        let side = side.ok_or_else(|| reader.expected("W or B before a list of squares"))?;
        if lists[side as usize].is_some() {
            return Err(FenError { cause: "the same colour is listed twice".into(), column });
        }
        lists[side as usize] = Some(reader.list(side)?);
    }
    reader.finish()?;
    let [white, black] = lists.map(Option::unwrap_or_default);
    Ok(Position::new(white, black, reader.kings, turn))
}

struct Reader {
    variant: Variant,
    crowns: bool,
    /// The characters still to read, last first, in upper case and with their columns.
    rest: Vec<(usize, char)>,
    end: usize,
    occupied: Squares,
    kings: Squares,
}

impl Reader {
    fn new(variant: Variant, text: &str, crowns: bool) -> Reader {
        // Word processors turn a hyphen into a dash.
        let plain = |c: char| if ('\u{2010}'..='\u{2015}').contains(&c) { '-' } else { c.to_ascii_uppercase() };
        let mut rest: Vec<_> =
            (1..).zip(text.chars().map(plain)).filter(|&(_, c)| !c.is_whitespace() && c != '\u{feff}').collect();
        rest.reverse();
        Reader { variant, crowns, rest, end: text.chars().count() + 1, occupied: 0, kings: 0 }
    }

    fn peek(&self) -> Option<char> {
        self.rest.last().map(|&(_, c)| c)
    }

    fn column(&self) -> usize {
        self.rest.last().map_or(self.end, |&(column, _)| column)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.pop_if(|&mut (_, c)| c == wanted).is_some()
    }

    fn expected(&self, what: &str) -> FenError {
        let found = self.peek().map_or("the end".into(), |c| format!("{c:?}"));
        FenError { cause: format!("expected {what}, found {found}"), column: self.column() }
    }

    /// A FEN is often copied with the `[FEN "…"]` around it.
    fn skip_tag(&mut self) {
        if self.eat('[') {
            "FEN".chars().all(|c| self.eat(c));
        }
        self.eat('"');
    }

    fn colour(&mut self) -> Option<Side> {
        if self.eat('W') { Some(Side::First) } else { self.eat('B').then_some(Side::Second) }
    }

    /// Adjacent digits only: `31 32` is two numbers.
    fn digits(&mut self) -> String {
        let start = self.column();
        let mut digits = String::new();
        while let Some((_, digit)) = self.rest.pop_if(|(at, c)| c.is_ascii_digit() && *at == start + digits.len()) {
            digits.push(digit);
        }
        digits
    }

    fn square(&mut self) -> Result<u32, FenError> {
        let column = self.column();
        if let (1, [.., (_, rank @ '0'..='9'), (_, file @ 'A'..='H')]) = (self.variant.margin(), &self.rest[..]) {
            let cause = format!("{}{rank} is not a dark square of the board", file.to_ascii_lowercase());
            let number = self.variant.number_of_name(*file as u8, *rank as u8);
            self.rest.truncate(self.rest.len() - 2);
            return number.ok_or(FenError { cause, column });
        }
        let (digits, last) = (self.digits(), self.variant.squares());
        match digits.parse() {
            Ok(number) if (1..=last).contains(&number) => Ok(number),
            _ if digits.is_empty() => Err(self.expected("a square number")),
            _ => Err(FenError { cause: format!("square {digits:.12} is not on the board (1 to {last})"), column }),
        }
    }

    fn list(&mut self, side: Side) -> Result<Squares, FenError> {
        let mut pieces = 0;
        while self.peek().is_some_and(|c| !matches!(c, ':' | '.' | '"')) {
            let column = self.column();
            let fault = |cause| Err(FenError { cause, column });
            let is_king = self.eat('K');
            let first = self.square()?;
            let last = if self.eat('-') { self.square()? } else { first };
            if last < first {
                return fault(format!("the range {first}-{last} runs backwards"));
            }
            for number in first..=last {
                let bit = self.variant.bit_of(number);
                let (square, name) = (1 << bit, || self.variant.square_name(bit));
                if self.occupied & square != 0 {
                    return fault(format!("square {} is used twice", name()));
                }
                let is_due = square & self.variant.row_before_crown(side, 0) != 0;
                if is_due && !is_king && !self.crowns {
                    return fault(format!("a man on square {0} would have been crowned: write K{0}", name()));
                }
                self.occupied |= square;
                self.kings |= if is_king || is_due { square } else { 0 };
                pieces |= square;
            }
            self.eat(',');
        }
        Ok(pieces)
    }

    /// Lidraughts adds `:H` and `:F` counters. A bare FEN starts every count at zero, so they are passed over.
    fn finish(&mut self) -> Result<(), FenError> {
        while self.eat(':') {
            if (self.eat('H') || self.eat('F')) && self.digits().is_empty() {
                return Err(self.expected("a number"));
            }
        }
        for closing in ['.', '"', ']'] {
            self.eat(closing);
        }
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("the end")) }
    }
}
