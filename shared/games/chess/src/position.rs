//! A position, and the facts about it that the rules ask for.

use cozy_chess::{BitBoard, Board, Color, Move, Piece, Rank, Square, get_pawn_attacks};
use plygrid_game::Key;

/// A legal position with its clocks. The default is the start of a game.
#[derive(Clone, Debug, Default)]
pub struct Position {
    pub(crate) board: Board,
    /// The plies since a capture or a pawn move. The board's own count stops at 100, and recorded games go on.
    pub(crate) clock: u16,
}

impl Position {
    pub(crate) fn after(&self, played: Move) -> Position {
        let mut board = self.board.clone();
        board.play_unchecked(played);
        let clock = if board.halfmove_clock() == 0 { 0 } else { self.clock.saturating_add(1) };
        Position { board, clock }
    }

    /// The board writes castling as a king's move on to its own rook.
    pub(crate) fn is_castling(&self, played: Move) -> bool {
        self.board.colors(self.board.side_to_move()).has(played.to)
    }

    pub(crate) fn victim(&self, played: Move) -> Option<Piece> {
        if self.board.colors(!self.board.side_to_move()).has(played.to) {
            return self.board.piece_on(played.to);
        }
        let is_en_passant = self.board.pieces(Piece::Pawn).has(played.from) && played.from.file() != played.to.file();
        is_en_passant.then_some(Piece::Pawn)
    }

    /// The en passant square, if a capture there is legal. Only then does it tell two positions apart.
    pub(crate) fn en_passant(&self) -> Option<Square> {
        let (board, mover) = (&self.board, self.board.side_to_move());
        let to = Square::new(board.en_passant()?, Rank::Sixth.relative_to(mover));
        let takers = get_pawn_attacks(to, !mover) & board.colored_pieces(mover, Piece::Pawn);
        takers.into_iter().any(|from| board.is_legal(Move { from, to, promotion: None })).then_some(to)
    }

    /// Whether the kings have only one knight beside them, or only bishops on squares of one colour.
    pub(crate) fn lacks_mating_material(&self) -> bool {
        let others = self.board.occupied() - self.board.pieces(Piece::King);
        let is_one_colour = others.is_subset(BitBoard::DARK_SQUARES) || others.is_subset(BitBoard::LIGHT_SQUARES);
        (others == self.board.pieces(Piece::Bishop) && is_one_colour)
            || (others == self.board.pieces(Piece::Knight) && others.len() == 1)
    }

    /// The board's own hash has 64 bits, too few for stored proofs, and may change with its version.
    pub(crate) fn key(&self) -> Key {
        let board = &self.board;
        let [pawns, knights, bishops, rooks, queens, kings] = Piece::ALL.map(|piece| board.pieces(piece).0);
        let rights = Color::ALL.iter().map(|&colour| board.castle_rights(colour)).fold(0, |bits, rights| {
            bits << 2 | u64::from(rights.short.is_some()) << 1 | u64::from(rights.long.is_some())
        });
        let en_passant = self.en_passant().map_or(0, |square| square as u64);
        // Each kind of piece is in its own choice of these three sets.
        Key::of_pair(pawns | bishops | queens, knights | bishops | kings)
            .with(rooks | queens | kings)
            .with(board.colors(Color::White).0)
            .with(en_passant << 5 | rights << 1 | board.side_to_move() as u64)
    }
}
