//! Moves as SAN or UCI, and the board as a picture.

use cozy_chess::util::{display_san_move, display_uci_move};
use cozy_chess::{Color, File, Move, Piece, Rank, Square};
use plygrid_game::{Game, MoveStyle, Notation};

use crate::fen::PREFIX;
use crate::{Chess, Position};

/// What a move's text says. Marks of capture and check are left out, since people often get them wrong.
enum Description {
    Castling { is_short: bool },
    Step { piece: Option<Piece>, file: Option<File>, rank: Option<Rank>, to: Square, promotion: Option<Piece> },
}

fn piece_of(symbol: char) -> Option<Piece> {
    let figurine = "♙♘♗♖♕♔♟♞♝♜♛♚".chars().position(|known| known == symbol);
    figurine.map(|place| Piece::index(place % Piece::NUM)).or(symbol.to_ascii_lowercase().try_into().ok())
}

impl Description {
    fn read(text: &str) -> Option<Description> {
        let text = text.trim_end_matches(|c: char| !c.is_alphanumeric() && piece_of(c).is_none());
        let text = text.strip_suffix("e.p").or(text.strip_suffix("ep")).unwrap_or(text);
        let mut symbols = Vec::from_iter(text.chars().filter(|&c| !"xX×:-‐‑–—=/+".contains(c)));
        if matches!(symbols.len(), 2 | 3) && symbols.iter().all(|&c| "Oo0".contains(c)) {
            return Some(Description::Castling { is_short: symbols.len() == 2 });
        }
        let promotion = symbols.pop_if(|c| piece_of(*c).is_some()).and_then(piece_of);
        let to_rank = symbols.pop()?.try_into().ok()?;
        let to = Square::new(symbols.pop()?.to_ascii_lowercase().try_into().ok()?, to_rank);
        let rank = symbols.pop_if(|c| matches!(c, '1'..='8')).and_then(|c| c.try_into().ok());
        let file = symbols.pop_if(|c| matches!(c, 'a'..='h')).and_then(|c| c.try_into().ok());
        let piece = match symbols[..] {
            [] if file.is_some() && rank.is_some() => None,
            [] => Some(Piece::Pawn),
            [symbol] => Some(piece_of(symbol)?),
            _ => return None,
        };
        // A pawn that leaves its file must say so.
        let file = file.or((piece == Some(Piece::Pawn)).then_some(to.file()));
        Some(Description::Step { piece, file, rank, to, promotion })
    }

    fn fits(&self, position: &Position, legal: Move) -> bool {
        let is_castling = position.is_castling(legal);
        match *self {
            Description::Castling { is_short } => is_castling && is_short == (legal.to.file() == File::H),
            Description::Step { piece, file, rank, to, promotion } => {
                let arrives = match is_castling {
                    true => file.and(rank).is_some() && to == kings_target(legal),
                    false => to == legal.to,
                };
                arrives
                    && piece.is_none_or(|piece| position.board.pieces(piece).has(legal.from))
                    && file.is_none_or(|file| file == legal.from.file())
                    && rank.is_none_or(|rank| rank == legal.from.rank())
                    && (promotion.is_none() || promotion == legal.promotion)
            }
        }
    }
}

/// Where a castling king lands, which is how UCI writes the move.
fn kings_target(castling: Move) -> Square {
    Square::new(if castling.to.file() == File::H { File::G } else { File::C }, castling.to.rank())
}

impl Notation for Chess {
    fn write_position(&self, position: &Position) -> String {
        format!("{PREFIX}{}", position.fen())
    }

    fn diagram(&self, Position { board, .. }: &Position) -> String {
        let symbol = |square| match board.piece_on(square).map(char::from) {
            Some(letter) if board.colors(Color::White).has(square) => letter.to_ascii_uppercase(),
            letter => letter.unwrap_or('.'),
        };
        let mut text = String::new();
        for rank in Rank::ALL.into_iter().rev() {
            let squares = File::ALL.map(|file| symbol(Square::new(file, rank)).to_string());
            text += &format!("{rank}  {}\n", squares.join(" "));
        }
        format!("{text}   a b c d e f g h\n{:?} to move", board.side_to_move())
    }

    fn write_move(&self, position: &Position, played: Move, style: MoveStyle) -> String {
        match style {
            MoveStyle::Standard => display_san_move(&position.board, played).to_string(),
            MoveStyle::Hub => display_uci_move(&position.board, played).to_string(),
        }
    }

    fn read_move(&self, position: &Position, text: &str) -> Result<Move, String> {
        let description = Description::read(text).ok_or("it is not a move in SAN or UCI, such as Nf3 or g1f3")?;
        let mut moves = self.moves(position);
        let (mover, is_over) = (position.board.side_to_move(), moves.is_empty());
        moves.retain(|&legal| description.fits(position, legal));
        match moves[..] {
            [only] => Ok(only),
            [] if is_over => Err(format!("the game is over: {mover:?} has no move")),
            [] if !position.board.checkers().is_empty() => Err(format!("it is illegal for {mover:?}, who is in check")),
            [] => Err(format!("it is illegal for {mover:?}")),
            _ => {
                let names = moves.iter().map(|&legal| self.write_move(position, legal, MoveStyle::Standard));
                Err(format!("it is ambiguous: write {}", Vec::from_iter(names).join(" or ")))
            }
        }
    }
}
