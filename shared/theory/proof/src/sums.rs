//! A situation under normal play as a sum of components, from its rulesets' [`Law`]s and options.

mod floors;
mod moves;

use std::ops::ControlFlow;

use foldhash::HashMap;
use plygrid_cgt::{Simple, Value, Values, mex};
use plygrid_game::Side;
use plygrid_memory::DOUBLING;
use plygrid_rulesets::{Cells, Contest, Kind, LEFT, Law, Position, RIGHT, Ruleset, Situation, Switch};
use smallvec::{SmallVec, smallvec};

use crate::Format;
use crate::boards::{Board, Moves};
use crate::grounds::{Ground, Support};
pub use moves::Split;

/// A ruleset's number, and a position.
pub(crate) type Part = (usize, Position);

/// A sum in a standard form. Situations with one form are equal games.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    /// The side whose win is in question.
    pub player: Side,
    /// Whether that side moves next.
    pub is_to_move: bool,
    /// The components that are too large to evaluate, each with its ruleset's number.
    pub large: SmallVec<[(usize, Position); 2]>,
    /// The values of the others, for the player.
    pub small: SmallVec<[Value; 4]>,
    /// The sum of those that are a number plus ups plus a nimber.
    pub simple: Simple,
}

impl Form {
    fn empty(player: Side, is_to_move: bool) -> Form {
        Form { player, is_to_move, large: SmallVec::new(), small: SmallVec::new(), simple: Simple::default() }
    }
}

/// What is known of one ruleset.
enum Theory {
    Nothing,
    Board(Board),
    /// The nim values so far, by size.
    Heaps(Vec<u32>),
}

pub(crate) struct Sums {
    contest: Contest,
    format: Format,
    /// By ruleset.
    theories: Vec<Theory>,
    pub(crate) values: Values,
    known: HashMap<Part, Value>,
    switches: HashMap<Value, Switch>,
    strips: HashMap<(usize, Cells, Side), Switch>,
    /// Room to work in.
    options: Vec<Position>,
    /// The arguments that it has used.
    pub(crate) support: Support,
}

impl Sums {
    pub(crate) fn new(contest: &Contest, format: Format) -> Sums {
        let theory = |rules: &dyn Ruleset| match rules.law() {
            Some(Law::Heaps) if format == Format::Lemmas => Theory::Heaps(Vec::new()),
            _ => Board::of(rules, format).map_or(Theory::Nothing, Theory::Board),
        };
        let theories = contest.rulesets().iter().map(|rules| theory(&**rules)).collect();
        let (values, known, switches, strips, options, support) = Default::default();
        Sums { contest: contest.clone(), format, theories, values, known, switches, strips, options, support }
    }

    pub(crate) fn bytes(&self) -> usize {
        DOUBLING * (self.values.bytes() + (self.known.len() + self.strips.len()) * size_of::<(Part, Value)>())
    }

    fn board(&self, rules: usize) -> Option<&Board> {
        if let Theory::Board(board) = &self.theories[rules] { Some(board) } else { None }
    }

    fn components(&self, (rules, mut position): Part) -> SmallVec<[Position; 4]> {
        match self.board(rules) {
            Some(board) => board.components(&position),
            None => match self.contest.rulesets()[rules].detach(&mut position) {
                Some(second) => smallvec![position, second],
                None => smallvec![position],
            },
        }
    }

    fn negative(&self, (rules, position): Part) -> Option<Part> {
        let is_third = self.format == Format::Lemmas;
        let negative = match self.board(rules) {
            _ if is_third && self.contest.rulesets()[rules].kind() == Kind::Impartial => position,
            Some(board) if is_third || board.moves != Moves::Crossing => board.negative(&position)?,
            _ => return None,
        };
        Some((rules, negative))
    }

    /// Where it can, it makes the player Left, so that the two players' strategies share their positions.
    pub(crate) fn form(&mut self, situation: &Situation, player: Side) -> Form {
        let adopt = |&(rules, position): &Part| match self.board(rules) {
            Some(board) => (rules, board.adopt(&*self.contest.rulesets()[rules], &position)),
            None => (rules, position),
        };
        let parts = Vec::from_iter(situation.summands.iter().map(adopt));
        let negatives = (player == RIGHT).then(|| parts.iter().map(|&part| self.negative(part)).collect()).flatten();
        let mut form = Form::empty(if negatives.is_some() { LEFT } else { player }, situation.mover == player);
        for part in negatives.unwrap_or(parts) {
            self.add(&mut form, part);
        }
        self.put_in_order(&mut form);
        form
    }

    fn put_in_order(&self, form: &mut Form) {
        form.large.sort_unstable();
        form.small.sort_unstable_by_key(|&value| self.values.fingerprint(value));
    }

    fn add(&mut self, form: &mut Form, part @ (rules, _): Part) {
        for component in self.components(part) {
            self.add_component(form, (rules, component));
        }
        if self.board(rules).is_some() {
            self.support.rest_on(Ground::Components);
        }
    }

    fn add_component(&mut self, form: &mut Form, part @ (rules, position): Part) {
        let ground = match &mut self.theories[rules] {
            Theory::Heaps(known) => {
                form.simple.star ^= nim_value(&*self.contest.rulesets()[rules], known, position.extra as usize);
                Ground::Heaps
            }
            Theory::Board(board) if board.is_small(&position) => {
                let value = self.value_for(form.player, part);
                self.add_value(form, value);
                Ground::Values
            }
            Theory::Board(board) if board.is_mirrored(&position) => Ground::Mirror,
            _ => {
                let Some(place) = self.place_of_negative(form, part) else { return form.large.push(part) };
                form.large.swap_remove(place);
                Ground::Negatives
            }
        };
        self.support.rest_on(ground);
    }

    fn place_of_negative(&self, form: &Form, part @ (rules, position): Part) -> Option<usize> {
        let is_as_large = |other: &Part| other.1.cells().count_ones() == position.cells().count_ones();
        if self.format != Format::Lemmas || !form.large.iter().any(is_as_large) {
            return None;
        }
        let (_, negative) = self.negative(part)?;
        let negative = self.board(rules).map_or(negative, |board| board.grid.standard(&negative));
        form.large.iter().position(|&other| other == (rules, negative))
    }

    fn add_value(&mut self, form: &mut Form, value: Value) {
        let cancels = |&other: &Value| other == self.values.negative(value) && self.format == Format::Lemmas;
        match (self.values.as_simple(value), form.small.iter().position(cancels)) {
            (Some(simple), _) => form.simple = form.simple + simple,
            (None, Some(place)) => drop(form.small.swap_remove(place)),
            (None, None) => form.small.push(value),
        }
    }

    fn value_for(&mut self, side: Side, part: Part) -> Value {
        let value = self.value(part);
        if side == LEFT { value } else { self.values.negative(value) }
    }

    /// A component's value for Left, by the definition.
    fn value(&mut self, component @ (rules, position): Part) -> Value {
        if let Some(&known) = self.known.get(&component) {
            return known;
        }
        let [left, right] = [LEFT, RIGHT].map(|side| {
            let options = self.contest.rulesets()[rules].options_of(&position, side);
            Vec::from_iter(options.into_iter().map(|option| self.value_of_any((rules, option))))
        });
        let value = self.values.construct(&left, &right);
        self.known.insert(component, value);
        value
    }

    /// The same for a position that may have several.
    fn value_of_any(&mut self, part @ (rules, _): Part) -> Value {
        self.components(part).into_iter().fold(Value::ZERO, |sum, component| {
            let value = self.value((rules, component));
            self.values.add(sum, value)
        })
    }
}

/// By the mex rule, from the smallest heap that is not yet `known`.
fn nim_value(rules: &dyn Ruleset, known: &mut Vec<u32>, size: usize) -> u32 {
    while known.len() <= size {
        let mut reached = Vec::new();
        rules.visit_options(&Position { extra: known.len() as u64, ..Position::default() }, LEFT, &mut |mut heap| {
            let second = rules.detach(&mut heap).map_or(0, |second| known[second.extra as usize]);
            reached.push(known[heap.extra as usize] ^ second);
            ControlFlow::Continue(())
        });
        known.push(mex(reached.into_iter()));
    }
    known[size]
}
