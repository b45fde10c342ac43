//! The three static evaluations. A man is worth 100.

mod small_board;

use plygrid_game::{Evaluation, Score, Side};

use crate::board::{Bit, Squares, bits, file_of, forward, number_of, row_of, seen_by, step, step_back};
use crate::position::{Move, Position};
use crate::{Draughts, International, Rules, Variant};
pub use small_board::SmallBoard;

const MAN: Score = 100;

/// An evaluation that adds up what each piece is worth where it stands.
#[derive(Clone, Debug)]
pub struct SquareValues {
    identity: &'static str,
    /// By side and square. On the crowning row it holds a king's value, so promotion needs no special case.
    men: [[i16; 64]; 2],
    king: Score,
}

impl SquareValues {
    /// A man is 100 and a king 300.
    pub fn material() -> SquareValues {
        SquareValues::new(Variant::International, "material/1", 300, |_| 0)
    }

    /// Material, and a bonus for each man's row and its distance from the side edges.
    pub fn placement() -> SquareValues {
        const BY_ROWS_LEFT: [Score; 10] = [0, 30, 18, 10, 6, 4, 2, 1, 1, 3];
        SquareValues::new(Variant::International, "placement/1", 300, |bit| {
            BY_ROWS_LEFT[row_of(bit) as usize] + files_from_edge(bit)
        })
    }

    /// `bonus` is for a white man; a black one's is the same with the board turned round.
    fn new(variant: Variant, identity: &'static str, king: Score, bonus: impl Fn(Bit) -> Score) -> SquareValues {
        let mut men = [[0; 64]; 2];
        for bit in bits(variant.board()) {
            let value = if row_of(bit) == variant.margin() { king } else { MAN + bonus(bit) } as i16;
            men[Side::First as usize][bit as usize] = value;
            men[Side::Second as usize][seen_by(Side::Second, bit) as usize] = value;
        }
        SquareValues { identity, men, king }
    }

    #[inline]
    fn man(&self, side: Side, bit: Bit) -> Score {
        Score::from(self.men[side as usize][bit as usize % 64])
    }

    #[inline]
    fn total(&self, position: &Position, side: Side, pieces: Squares) -> Score {
        bits(pieces).map(|bit| if position.kings & 1 << bit != 0 { self.king } else { self.man(side, bit) }).sum()
    }
}

fn files_from_edge(bit: Bit) -> Score {
    file_of(bit).min(9 - file_of(bit)) as Score
}

impl Evaluation<Draughts> for SquareValues {
    fn identity(&self) -> String {
        self.identity.into()
    }

    fn tally(&self, position: &Position) -> Score {
        self.total(position, position.turn, position.ours)
            - self.total(position, position.turn.opponent(), position.theirs)
    }

    #[inline]
    fn gain(&self, position: &Position, played: Move) -> Score {
        let advance = self.man(position.turn, played.to()) - self.man(position.turn, played.from());
        let is_king = position.kings & 1 << played.from() != 0;
        (if is_king { 0 } else { advance }) + self.total(position, position.turn.opponent(), played.captured())
    }
}

/// Square values, and how the men stand together: support, safe moves, wing balance and free runs to a king.
#[derive(Clone, Debug)]
pub struct Structure {
    squares: SquareValues,
    /// White's left wing, which is Black's right, and then the other.
    wings: [Squares; 2],
    /// By side and square: where an enemy could still get in the way of a man near its crown.
    cones: [[Squares; 64]; 2],
    /// By side: the three rows before the crowning row.
    near_crown: [Squares; 2],
}

const SUPPORTED: Score = 2;
const COLUMN_OF_THREE: Score = 2;
const SAFE_MOVE: Score = 3;
const WING_IMBALANCE: Score = 3;
const FREE_RUN: Score = 70;
/// A first king lets a side hunt men and hold a draw. Later ones add less.
const FIRST_KING: Score = 60;

impl Default for Structure {
    fn default() -> Structure {
        let variant = Variant::International;
        Structure::new(variant, SquareValues::new(variant, "structure/1", 250, Structure::square_bonus))
    }
}

impl Structure {
    fn new(variant: Variant, squares: SquareValues) -> Structure {
        let board = variant.board();
        let select = |keep: &dyn Fn(Bit) -> bool| bits(board).filter(|&bit| keep(bit)).map(|bit| 1u64 << bit).sum();
        let rows_left = |side, bit| variant.rows_left(side, bit);
        let cone = |side, from: Bit| {
            let rows_ahead = |bit| rows_left(side, from).saturating_sub(rows_left(side, bit));
            select(&|bit| rows_ahead(bit) > 0 && file_of(bit).abs_diff(file_of(from)) <= rows_ahead(bit) + 2)
        };
        let sides = [Side::First, Side::Second];
        Structure {
            squares,
            wings: [select(&|bit| file_of(bit) < 4), select(&|bit| file_of(bit) > 5)],
            cones: sides
                .map(|side| std::array::from_fn(|bit| if board >> bit & 1 == 0 { 0 } else { cone(side, bit as Bit) })),
            near_crown: sides.map(|side| select(&|bit| (1..=3).contains(&rows_left(side, bit)))),
        }
    }

    fn square_bonus(bit: Bit) -> Score {
        const BY_ROWS_LEFT: [Score; 10] = [0, 28, 14, 6, 5, 4, 2, 1, 0, 0];
        // The middle of the back row guards the crowning squares; the corner man only gets left behind.
        let guard = match number_of(bit) {
            46 => -4,
            47 | 49 => 5,
            48 => 8,
            50 => 1,
            _ => 0,
        };
        BY_ROWS_LEFT[row_of(bit) as usize] + files_from_edge(bit) + guard
    }

    #[inline]
    fn formation(&self, rules: impl Rules, position: &Position, side: Side) -> Score {
        let count = |squares: Squares| squares.count_ones() as Score;
        let (pieces, enemy, empty) = (position.pieces(side), position.pieces(side.opponent()), position.empty(rules));
        let men = pieces & !position.kings;
        let [left, right] = forward(side);

        let mut score = 0;
        for (way, across) in [(left, right), (right, left)] {
            let supported = men & step(men, way);
            let taken_head_on = step_back(enemy, way);
            let taken_from_aside = step_back(enemy, across) & step(empty, across);
            let safe = step(men, way) & empty & !(taken_head_on | taken_from_aside);
            score += SUPPORTED * count(supported)
                + COLUMN_OF_THREE * count(supported & step(supported, way))
                + SAFE_MOVE * count(safe);
        }
        score -= WING_IMBALANCE * ((count(men & self.wings[0]) - count(men & self.wings[1])).abs() - 1).max(0);
        if pieces & position.kings != 0 {
            score += if rules.variant().has_long_reach() { FIRST_KING } else { FIRST_KING / 4 };
        } else if enemy & position.kings == 0 {
            let is_free = |bit: Bit| self.cones[side as usize][bit as usize] & enemy == 0;
            let worth = if rules.variant().has_long_reach() { FREE_RUN } else { FREE_RUN / 4 };
            score += worth * Score::from(bits(men & self.near_crown[side as usize]).any(is_free));
        }
        score
    }

    #[inline(always)]
    fn judge(&self, rules: impl Rules, position: &Position, tally: Score) -> Score {
        let score = tally + self.formation(rules, position, position.turn)
            - self.formation(rules, position, position.turn.opponent());
        // Up to three pieces rarely beat a flying king, or two on the small board, so such a lead is worth little.
        let (leader, trailer) =
            if score > 0 { (position.ours, position.theirs) } else { (position.theirs, position.ours) };
        let too_few = if rules.variant().has_long_reach() { 3 - rules.variant().margin() } else { 1 };
        if trailer & position.kings != 0 && leader.count_ones() <= too_few { score / 8 } else { score }
    }
}

impl Evaluation<Draughts> for Structure {
    fn identity(&self) -> String {
        self.squares.identity()
    }

    fn tally(&self, position: &Position) -> Score {
        self.squares.tally(position)
    }

    #[inline]
    fn gain(&self, position: &Position, played: Move) -> Score {
        self.squares.gain(position, played)
    }

    #[inline]
    fn evaluate(&self, position: &Position, tally: Score) -> Score {
        self.judge(International, position, tally)
    }
}
