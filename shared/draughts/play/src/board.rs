//! A game in progress, in the terms of jobs and of protocols.

use plygrid_draughts::{Draughts, DrawRules, Move, MoveSquares, Piece, Position, Variant};
use plygrid_game::{Game, MoveStyle, Notation, Side, Trail};

/// Hub's letters, by side and then for a man and a king.
const LETTERS: [[char; 2]; 2] = [['w', 'W'], ['b', 'B']];

/// A variant's name in the Hub protocol.
pub fn hub_variant(variant: Variant) -> &'static str {
    if variant == Variant::International { "normal" } else { variant.name() }
}

/// A position, with the moves that led to it. Draws are those of [`DrawRules::Fmjd`].
#[derive(Clone, Debug)]
pub struct Board {
    pub(crate) rules: Draughts<Variant>,
    /// One more than there are moves.
    positions: Vec<Position>,
    moves: Vec<Move>,
    /// The last position with no king, or else the first. No draw depends on anything before it.
    relevant_from: usize,
}

fn rules_of(variant: Variant) -> Draughts<Variant> {
    Draughts::of(variant, DrawRules::Fmjd)
}

impl Board {
    fn at(variant: Variant, position: Position) -> Board {
        Board { rules: rules_of(variant), positions: vec![position], moves: Vec::new(), relevant_from: 0 }
    }

    /// The usual first position.
    pub fn start(variant: Variant) -> Board {
        Board::at(variant, rules_of(variant).start())
    }

    /// Reads a job's position, in which a bare FEN is of `variant`. The error is for the user.
    pub fn read(variant: Variant, text: &str) -> Result<Board, String> {
        let (name, rest) = text.split_once(':').unwrap_or((text, "start"));
        let (variant, fen) = Variant::named(name).map_or((variant, text), |named| (named, rest));
        Ok(Board::at(variant, rules_of(variant).read_position(fen).map_err(|error| format!("bad position: {error}"))?))
    }

    /// Reads a position as Hub writes it. The error is for the user.
    pub fn read_hub(variant: Variant, text: &str) -> Result<Board, String> {
        let piece = |letter: char| {
            let side = if letter.eq_ignore_ascii_case(&'w') { Side::First } else { Side::Second };
            LETTERS[side as usize].contains(&letter).then_some(Piece { side, is_king: letter.is_uppercase() })
        };
        let square = |letter| piece(letter).map(Some).or((letter == 'e').then_some(None));
        let mut letters = text.chars();
        let expected = || format!("bad position: expected W or B, and then {} of w, b, W, B or e", variant.squares());
        let turn = letters.next().and_then(piece).ok_or_else(expected)?;
        let contents: Vec<_> = letters.map(square).collect::<Option<_>>().ok_or_else(expected)?;
        let position = rules_of(variant).position_of(&contents, turn.side);
        Ok(Board::at(variant, position.map_err(|cause| format!("bad position: {cause}"))?))
    }

    /// Which kind of draughts it is.
    pub fn variant(&self) -> Variant {
        self.rules.variant()
    }

    pub(crate) fn position(&self) -> &Position {
        &self.positions[self.moves.len()]
    }

    /// The side to move.
    pub fn turn(&self) -> Side {
        self.rules.turn(self.position())
    }

    /// How many moves have been played.
    pub fn plies(&self) -> usize {
        self.moves.len()
    }

    /// The legal moves.
    pub fn legal_moves(&self) -> Vec<Move> {
        self.rules.moves(self.position())
    }

    /// Whether the side to move has no capture.
    pub(crate) fn is_quiet(&self) -> bool {
        self.rules.is_quiet(self.position())
    }

    /// How many men and how many kings a side has.
    fn material(&self, side: Side) -> [usize; 2] {
        let sets = self.position().seen_by_mover();
        sets.as_chunks::<2>().0[usize::from(side != self.turn())].map(|set| set.count_ones() as usize)
    }

    fn has_king(&self, side: Side) -> bool {
        self.material(side)[1] > 0
    }

    /// A side's men and kings together.
    pub(crate) fn count(&self, side: Side) -> usize {
        self.material(side).iter().sum()
    }

    /// Whether each side has a king.
    pub(crate) fn both_have_kings(&self) -> bool {
        self.has_king(Side::First) && self.has_king(Side::Second)
    }

    /// Whether a rule has drawn the game. A side with no move has lost all the same.
    pub fn is_drawn(&self) -> bool {
        let mut trail = Trail::default();
        self.positions[self.relevant_from..].windows(2).for_each(|pair| trail.enter(&self.rules, &pair[0], &pair[1]));
        trail.is_drawn(&self.rules, self.position())
    }

    /// Plays a legal move.
    pub fn play(&mut self, played: Move) {
        self.positions.push(self.rules.play(self.position(), played));
        self.moves.push(played);
        if !self.has_king(Side::First) && !self.has_king(Side::Second) {
            self.relevant_from = self.moves.len();
        }
    }

    /// Plays a move in either notation. The error is for the user.
    pub fn play_text(&mut self, text: &str) -> Result<(), String> {
        self.rules.read_move(self.position(), text).map(|played| self.play(played))
    }

    /// Plays a list of moves, as a job has it. The error is for the user.
    pub fn play_all(&mut self, moves: &str) -> Result<(), String> {
        plygrid_catalog::play_moves(moves, |text| self.play_text(text)).map_err(|error| error.to_string())
    }

    /// The game as it stood after so many moves.
    pub fn after(&self, plies: usize) -> Board {
        let mut board = Board { positions: self.positions[..1].into(), moves: Vec::new(), relevant_from: 0, ..*self };
        self.moves.iter().take(plies).for_each(|&played| board.play(played));
        board
    }

    /// The same position as the first of a game.
    pub(crate) fn without_history(&self) -> Board {
        Board::read(self.variant(), &self.fen()).unwrap_or_else(|_| Board::at(self.variant(), *self.position()))
    }

    /// A legal move as text.
    pub fn spell(&self, played: Move, style: MoveStyle) -> String {
        self.rules.write_move(self.position(), played, style)
    }

    /// The position as FEN.
    pub fn fen(&self) -> String {
        self.rules.write_position(self.position())
    }

    /// The moves from this ply on.
    pub fn spell_from(&self, ply: usize, style: MoveStyle) -> Vec<String> {
        let played = self.positions.iter().zip(&self.moves).skip(ply);
        played.map(|(position, &played)| self.rules.write_move(position, played, style)).collect()
    }

    /// The start, the end and the captured squares of the last move.
    pub fn last_squares(&self) -> Option<Vec<u32>> {
        let MoveSquares { from, to, captured } = self.rules.move_squares(*self.moves.last()?);
        Some([vec![from, to], captured].concat())
    }

    /// A job's position and moves. If a rule has drawn the game and play goes on regardless, its history is dropped.
    pub fn for_job(&self) -> (String, String) {
        let from = if self.is_drawn() { self.plies() } else { self.relevant_from };
        let fen = self.rules.write_position(&self.positions[from]);
        (self.variant().qualify(&fen), self.spell_from(from, MoveStyle::Hub).join(" "))
    }

    /// The position and moves of a Hub `pos` line.
    pub fn for_hub(&self) -> (String, String) {
        let position = &self.positions[self.relevant_from];
        let letter =
            |piece: Option<Piece>| piece.map_or('e', |piece| LETTERS[piece.side as usize][usize::from(piece.is_king)]);
        let turn = LETTERS[self.rules.turn(position) as usize][1];
        let text = [turn].into_iter().chain(self.rules.contents(position).into_iter().map(letter)).collect();
        (text, self.spell_from(self.relevant_from, MoveStyle::Hub).join(" "))
    }
}
