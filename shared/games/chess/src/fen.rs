//! Positions as FEN. The board's own reader names no causes and lets some impossible positions by, so they are
//! checked here first.

use cozy_chess::{Board, Color, FenParseError, File, Piece, get_king_moves};

use crate::Position;

/// What the catalog writes before a FEN.
pub(crate) const PREFIX: &str = "chess:";

/// A written chess position without its two clocks. The text of any other game is returned whole.
pub fn without_clocks(position: &str) -> &str {
    position.rsplitn(3, ' ').nth(2).filter(|_| position.starts_with(PREFIX)).unwrap_or(position)
}

/// The start of a user's text, quoted for a message.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(24)))
}

impl Position {
    /// Reads `start`, or a FEN, perhaps inside its PGN tag. The fields after the side to move may be left out, and
    /// the operations of EPD may follow.
    pub fn read(text: &str) -> Result<Position, String> {
        let text = text.replace(';', " ; ");
        let words = text.split(|c: char| c.is_whitespace() || "\u{feff}_\"[]".contains(c));
        let words = words.filter(|word| !word.is_empty()).skip_while(|word| word.eq_ignore_ascii_case("fen"));
        let fields = fields_of(&Vec::from_iter(words));
        let field = |place: usize, default| fields.get(place).copied().unwrap_or(default);
        match fields[..] {
            [] => return Err("the FEN is missing; write chess:start or chess:FEN".into()),
            [word] if ["start", "startpos"].contains(&&*word.to_ascii_lowercase()) => return Ok(Position::default()),
            _ if fields.len() > 6 => return Err(format!("a FEN has 6 fields, but {} follows them", quote(fields[6]))),
            _ => check_placement(fields[0])?,
        }
        let count = |what: &str, text: &str| {
            text.parse::<u16>().map_err(|_| format!("the {what} is {}, not a number up to {}", quote(text), u16::MAX))
        };
        let (side, castling, en_passant) = (field(1, "").to_ascii_lowercase(), field(2, "-"), field(3, "-"));
        let (clock, number) = (count("halfmove clock", field(4, "0"))?, count("move number", field(5, "1"))?);
        let allowed = "-, or some of KQkq with that king and rook at home";
        let bad_castling = || format!("the castling rights {} are not {allowed}", quote(castling));
        let fen = format!("{} {side} {castling} {en_passant} 0 {}", fields[0], number.max(1));
        let board = Board::from_fen(&fen, false).map_err(|error| match error {
            FenParseError::InvalidSideToMove => format!("the side to move is {}, not w or b", quote(&side)),
            FenParseError::InvalidCastlingRights => bad_castling(),
            FenParseError::InvalidEnPassant => {
                format!("the en passant square {} is not one that a pawn has just passed", quote(en_passant))
            }
            _ => "the side that has just moved is in check, or a king is in check from three pieces".into(),
        })?;
        if get_king_moves(board.king(Color::White)).has(board.king(Color::Black)) {
            return Err("the kings stand next to each other".into());
        }
        let castles_from_elsewhere = |colour| {
            let rights = board.castle_rights(colour);
            rights.short.or(rights.long).is_some() && board.king(colour).file() != File::E
        };
        if Color::ALL.into_iter().any(castles_from_elsewhere) {
            return Err(bad_castling());
        }
        Ok(Position { board, clock })
    }

    /// The FEN, with an en passant square only where that capture is legal.
    pub(crate) fn fen(&self) -> String {
        let whole = self.board.to_string();
        let en_passant = self.en_passant().map_or("-".into(), |square| square.to_string());
        let first_fields = whole.rsplitn(4, ' ').last().unwrap_or_default();
        format!("{first_fields} {en_passant} {} {}", self.clock, self.board.fullmove_number())
    }
}

/// A FEN's fields, from words that may end in operations such as `bm Qh5; hmvc 3;`. Only the two clocks matter.
fn fields_of<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let first_operation = (4..words.len()).find(|&place| words[place].parse::<i64>().is_err());
    let (fields, operations) = words.split_at(first_operation.unwrap_or(words.len()));
    if !operations.contains(&";") {
        return words.to_vec();
    }
    let mut fields = fields.to_vec();
    fields.extend(["0", "1"].into_iter().skip(fields.len() - 4));
    for operation in operations.split(|&word| word == ";") {
        match *operation {
            ["hmvc", clock] => fields[4] = clock,
            ["fmvn", number] => fields[5] = number,
            _ => {}
        }
    }
    fields
}

fn check_placement(placement: &str) -> Result<(), String> {
    let ranks = Vec::from_iter(placement.split('/'));
    if ranks.len() != 8 {
        return Err(format!("a FEN has 8 ranks joined by /, but {} has {}", quote(placement), ranks.len()));
    }
    for (number, rank) in (1..=8).rev().zip(ranks) {
        let mut squares = 0;
        for symbol in rank.chars() {
            squares += match symbol {
                '1'..='8' => symbol as usize - '0' as usize,
                'p' | 'P' if number == 1 || number == 8 => return Err(format!("rank {number} has a pawn")),
                _ if Piece::try_from(symbol.to_ascii_lowercase()).is_ok() => 1,
                _ => return Err(format!("rank {number} has {symbol:?}, which is not one of KQRBNP, kqrbnp or 1 to 8")),
            };
        }
        if squares != 8 {
            return Err(format!("rank {number} has {squares} squares, not 8"));
        }
    }
    for (name, letters) in [("White", "KPNBRQ"), ("Black", "kpnbrq")] {
        let count = |letters: &str| placement.matches(|symbol| letters.contains(symbol)).count();
        match (count(&letters[..1]), count(&letters[1..2]), count(letters)) {
            (1, ..=8, ..=16) => {}
            (1, pawns, all) => return Err(format!("{name} has {pawns} pawns and {all} men; the most are 8 and 16")),
            (kings, ..) => return Err(format!("{name} has {kings} kings, not 1")),
        }
    }
    Ok(())
}
