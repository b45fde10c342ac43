//! What a combinatorial game tells the solver.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_cgt::Simple;
use plygrid_game::{Score, Side};

use crate::{Bits, Cells, Floor, Grid, Law, Position};

/// How a game is won, and what it can be added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A short game in which both players have the same options.
    Impartial,
    /// Any other short game.
    Partisan,
    /// A player who cannot move loses, but the rules need strict alternation, so there are no sums or misère play.
    Alternating,
    /// A player who cannot move passes, and [`Ruleset::payoff`] decides when neither can.
    Scoring {
        /// Whether the payoff is a points difference, which can stand for a finished game in a sum.
        has_points: bool,
    },
    /// As a scoring game, but positions can repeat.
    Loopy {
        /// Left's payoff from endless play.
        endless: Score,
    },
}

/// A text as its rules and its positions: one, or one for each heap of a list.
pub struct Reading<C: Bits = Cells> {
    /// The rules, with the board that they are played on.
    pub rules: Arc<dyn Ruleset<C>>,
    /// The summands.
    pub positions: Vec<Position<C>>,
}

impl<C: Bits> Reading<C> {
    /// One position.
    pub fn of(rules: impl Ruleset<C> + 'static, position: Position<C>) -> Reading<C> {
        Reading { rules: Arc::new(rules), positions: vec![position] }
    }
}

/// How a component relates to the position that stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// It is that position.
    Plus,
    /// It is that position with the players' roles exchanged.
    Minus,
    /// Exchanging the roles changes nothing.
    Either,
}

/// A part of a position that no move elsewhere can affect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component<C = Cells> {
    /// Best in a standard form, so that equal components are recognised wherever they lie.
    pub position: Position<C>,
    /// Ignored for an impartial game.
    pub sign: Sign,
}

impl<C> From<Position<C>> for Component<C> {
    fn from(position: Position<C>) -> Component<C> {
        Component { position, sign: Sign::Plus }
    }
}

/// An option, with how soon to try it.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<C = Cells> {
    /// The position after the move.
    pub position: Position<C>,
    /// Higher is tried first.
    pub rank: i32,
}

/// What a closer look tells of a component that is the whole game.
#[derive(Clone, Copy, Debug, Default)]
pub struct Appraisal {
    /// Whether the mover wins, if the look has settled that.
    pub wins: Option<bool>,
    /// What it adds to the rank of the move that led here.
    pub promise: i32,
    /// What the look cost, in nodes.
    pub work: u64,
}

/// The rules of a game on one board, with no notion of whose turn it is.
///
/// The first six methods are the rules, and with the next seven they are all that checking a proof relies on. The rest
/// only make the solver faster. Each must depend on its arguments alone, because every process of a cluster has to
/// arrive at the same lists.
pub trait Ruleset<C: Bits = Cells>: Send + Sync {
    /// The name before the colon, with any variant.
    fn name(&self) -> String;

    /// Everything besides the name that gives a position its meaning, such as a grid's size. Part of each stored key.
    fn board(&self) -> String;

    /// How the game is won.
    fn kind(&self) -> Kind;

    /// Appends the position after each legal move, once each. Proofs name a move by its place, so the order is fixed.
    fn options(&self, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>);

    /// Shows `visit` the same in turn, until it breaks. A game with thousands of moves can spare the list.
    fn visit_options(&self, position: &Position<C>, side: Side, visit: &mut dyn FnMut(Position<C>) -> ControlFlow<()>) {
        let _ = list_options(self, position, side).into_iter().try_for_each(visit);
    }

    /// How many there are.
    fn count_options(&self, position: &Position<C>, side: Side) -> usize {
        list_options(self, position, side).len()
    }

    /// The position as the text after the colon, which reads back.
    fn write(&self, position: &Position<C>) -> String;

    /// A name, without spaces, commas or colons, that tells a move from the side's others.
    fn name_move(&self, before: &Position<C>, after: &Position<C>, side: Side) -> String;

    /// The position as a picture for a terminal.
    fn diagram(&self, position: &Position<C>) -> String {
        self.write(position)
    }

    /// Whether positions are heaps, which one text lists with commas.
    fn has_heaps(&self) -> bool {
        false
    }

    /// Takes out the second heap of an option that has split one.
    fn detach(&self, _option: &mut Position<C>) -> Option<Position<C>> {
        None
    }

    /// Whether the player who made this move of a scoring game must move again.
    fn moves_again(&self, _before: &Position<C>, _after: &Position<C>) -> bool {
        false
    }

    /// Left's payoff from a scoring or loopy game in which nobody can move, and `due` would have been next.
    fn payoff(&self, _position: &Position<C>, _due: Side) -> Score {
        0
    }

    /// Whether `side` has an option. A ruleset that can have thousands should tell without listing them.
    fn has_option(&self, position: &Position<C>, side: Side) -> bool {
        let mut options = Vec::new();
        self.options(position, side, &mut options);
        !options.is_empty()
    }

    /// What a proof may assume, beyond the options. It must never change.
    fn law(&self) -> Option<Law> {
        None
    }

    /// The part of a scoring game's payoff that is already settled, and a position that is worth just the rest.
    fn bank(&self, position: &Position<C>) -> (Score, Position<C>) {
        (0, *position)
    }

    /// Appends independent components whose sum has the same game tree, but for repeated options. They serve misère
    /// play too, so nothing may be dropped for being worth zero, except what has no moves.
    fn components(&self, position: &Position<C>, components: &mut Vec<Component<C>>) {
        components.push((*position).into());
    }

    /// The same for an option of a component, which differs from that component only in the cells that have `changed`.
    fn components_after(&self, option: &Position<C>, _changed: C, components: &mut Vec<Component<C>>) {
        self.components(option, components);
    }

    /// Whether a component's value can be computed within milliseconds. Its options must be small too.
    fn is_small(&self, _component: &Position<C>) -> bool {
        false
    }

    /// A component's nim value, where a formula or a table gives it. A game of heaps gives it for any option too.
    fn nim_value(&self, _component: &Position<C>) -> Option<u32> {
        None
    }

    /// Whether every position has the very game tree of a Nim heap, so that Bouton's rule for misère play holds.
    fn is_nim(&self) -> bool {
        false
    }

    /// Whether the mover wins a sum of these components under misère play, where a formula or a table says so.
    fn wins_misere(&self, _components: &mut dyn Iterator<Item = &Position<C>>) -> Option<bool> {
        None
    }

    /// A component's value for Left, where it is by definition a number plus ups plus a nimber.
    fn simple_value(&self, _component: &Position<C>) -> Option<Simple> {
        None
    }

    /// Whether every value is a number, or a number plus star. The solver then finds those of large components.
    fn is_cold(&self) -> bool {
        false
    }

    /// How much `side` should like to leave this position to its opponent. A free move is worth about 256.
    fn merit(&self, _position: &Position<C>, _side: Side) -> i32 {
        0
    }

    /// How promising a move is, beyond the merit that it gains.
    fn rank(&self, _before: &Position<C>, _after: &Position<C>, _side: Side) -> i32 {
        0
    }

    /// Appends every option with its rank, in the order of [`Ruleset::options`]. `spare` is room to work in.
    fn candidates(
        &self,
        position: &Position<C>,
        side: Side,
        spare: &mut Vec<Position<C>>,
        candidates: &mut Vec<Candidate<C>>,
    ) {
        spare.clear();
        self.options(position, side, spare);
        let merit = self.merit(position, side);
        let rank = |after| self.merit(after, side) - merit + self.rank(position, after, side);
        candidates.extend(spare.iter().map(|after| Candidate { position: *after, rank: rank(after) }));
    }

    /// The grid that positions lie on, if they do. The solver then knows a move by its surroundings, wherever it lies.
    fn grid(&self) -> Option<&Grid<C>> {
        None
    }

    /// Whether the first move by rank wins so often that looking the others up first would be wasted.
    fn ranks_well(&self) -> bool {
        false
    }

    /// Adds a lower bound on a component's value for `side`, under normal play. Returns whether it knows one.
    fn floor(&self, _component: &Position<C>, _side: Side, _floor: &mut Floor) -> bool {
        false
    }

    /// Whether `mover` wins if this component is the whole game, under normal play, where that is plain to see.
    fn wins_alone(&self, _component: &Position<C>, _mover: Side) -> Option<bool> {
        None
    }

    /// A closer look at such a component, where [`Ruleset::wins_alone`] does not know.
    fn appraise_alone(&self, _component: &Position<C>, _mover: Side) -> Appraisal {
        Appraisal::default()
    }

    /// For a component that is the whole game under normal play: appends options that include a winning one if there
    /// is any, each perhaps replaced by a position with the same winner. Returns whether it knows how.
    fn candidates_alone(&self, _component: &Position<C>, _side: Side, _candidates: &mut Vec<Candidate<C>>) -> bool {
        false
    }

    /// Goes up when these methods come to give the solver other lists, so that old workers and checkpoints of this
    /// game are kept apart from new ones.
    fn edition(&self) -> u32 {
        1
    }
}

impl<C: Bits> dyn Ruleset<C> {
    /// The [`Ruleset::options`], in a list of their own.
    pub fn options_of(&self, position: &Position<C>, side: Side) -> Vec<Position<C>> {
        list_options(self, position, side)
    }
}

fn list_options<C: Bits>(rules: &(impl Ruleset<C> + ?Sized), position: &Position<C>, side: Side) -> Vec<Position<C>> {
    let mut options = Vec::new();
    rules.options(position, side, &mut options);
    options
}
