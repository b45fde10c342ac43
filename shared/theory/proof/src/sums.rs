//! What the theory of sums says of a situation under normal play, from its rulesets' [`Law`]s and options.

use foldhash::HashMap;
use plygrid_cgt::{Dyadic, Simple, Value, Values};
use plygrid_game::Side;
use plygrid_memory::DOUBLING;
use plygrid_rulesets::{Cells, Contest, Floor, Kind, LEFT, Law, Position, RIGHT, Situation, Switch};

use crate::shapes::{Grid, with_colours_exchanged, within};

/// The most cells of a component that is replaced by its value.
const MOST_FREE_CELLS: u32 = 12;
const MOST_PIECES: u32 = 8;
/// The most values that are added up exactly.
const MOST_VALUES: usize = 4;
/// The longest strip whose value is computed.
const LONGEST_STRIP: usize = 11;

/// A ruleset's number, and a position.
pub(crate) type Part = (usize, Position);

/// A bit for each line of a part, which is set if that line stays joined to the one before it.
pub(crate) type Cut = usize;

/// Situations with one form are equal games.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Form {
    /// The side whose win is in question.
    player: Side,
    is_to_move: bool,
    pub(crate) large: Vec<Part>,
    /// The values of the other components, for the player.
    small: Vec<Value>,
    simple: Simple,
}

impl Form {
    pub(crate) fn bytes(&self) -> usize {
        DOUBLING * size_of::<Form>() + size_of_val(&self.large[..]) + size_of_val(&self.small[..]) + 32
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Moves {
    /// Dominoes that each player lays one way.
    Crossing,
    Dominoes,
    Captures,
    Placements,
}

pub(crate) struct Sums<'a> {
    contest: &'a Contest,
    /// By ruleset.
    boards: Vec<Option<(Grid, Moves)>>,
    values: Values,
    known: HashMap<Part, Value>,
    switches: HashMap<Value, Switch>,
    strips: HashMap<(usize, Cells, Side), Switch>,
}

impl<'a> Sums<'a> {
    pub(crate) fn new(contest: &'a Contest) -> Sums<'a> {
        let boards = contest.rulesets().iter().map(|rules| {
            let (rows, columns, moves) = match rules.law()? {
                Law::Dominoes { rows, columns } if rules.kind() == Kind::Impartial => (rows, columns, Moves::Dominoes),
                Law::Dominoes { rows, columns } => (rows, columns, Moves::Crossing),
                Law::Captures { rows, columns } => (rows, columns, Moves::Captures),
                Law::Placements { rows, columns } => (rows, columns, Moves::Placements),
                _ => return None,
            };
            Some((Grid::new(rows, columns), moves))
        });
        let (values, known, switches, strips) = Default::default();
        Sums { contest, boards: boards.collect(), values, known, switches, strips }
    }

    pub(crate) fn bytes(&self) -> usize {
        DOUBLING * (self.values.bytes() + (self.known.len() + self.strips.len()) * size_of::<(Part, Value)>())
    }

    /// The components that have a move or may come to have one, each in its standard form.
    fn components(&self, (rules, position): Part) -> Vec<Part> {
        let Some((grid, moves)) = &self.boards[rules] else { return vec![(rules, position)] };
        let regions = match moves {
            Moves::Crossing | Moves::Dominoes => grid.regions(position.empty),
            Moves::Captures => grid.regions(position.left | position.right),
            Moves::Placements if self.contest.rulesets()[rules].kind() == Kind::Impartial => vec![position.empty],
            Moves::Placements => vec![position.cells()],
        };
        let can_be_played = |region: &Cells| *moves == Moves::Placements || !region.is_power_of_two();
        let regions = regions.into_iter().filter(can_be_played);
        regions.map(|region| (rules, grid.standard(&within(&position, region)))).collect()
    }

    pub(crate) fn form(&mut self, situation: &Situation, player: Side) -> Form {
        let is_colour_blind = |board: &Option<_>| board.as_ref().is_some_and(|(_, moves)| *moves != Moves::Crossing);
        let is_exchanged = player == RIGHT && self.boards.iter().all(is_colour_blind);
        let (is_to_move, player) = (situation.mover == player, if is_exchanged { LEFT } else { player });
        let mut form = Form { player, is_to_move, large: Vec::new(), small: Vec::new(), simple: Simple::default() };
        for &(rules, position) in &situation.summands {
            let position = if is_exchanged { with_colours_exchanged(&position) } else { position };
            for part in self.components((rules, position)) {
                self.add(&mut form, part);
            }
        }
        form.large.sort_unstable();
        form.small.sort_unstable_by_key(|&value| self.values.fingerprint(value));
        form
    }

    fn add(&mut self, form: &mut Form, part @ (rules, position): Part) {
        let size = position.cells().count_ones();
        let is_small = match &self.boards[rules] {
            Some((_, Moves::Crossing | Moves::Dominoes)) if size <= MOST_FREE_CELLS => true,
            Some((_, Moves::Captures)) if size <= MOST_PIECES => true,
            // The second player wins it by mirroring, so it is zero.
            Some((grid, moves)) if *moves != Moves::Crossing && grid.can_be_mirrored(&position) => return,
            _ => false,
        };
        if !is_small {
            return form.large.push(part);
        }
        let value = self.value_for(form.player, part);
        match self.values.as_simple(value) {
            Some(simple) => form.simple = form.simple + simple,
            None => form.small.push(value),
        }
    }

    fn value_for(&mut self, side: Side, part: Part) -> Value {
        let value = self.value(part);
        if side == LEFT { value } else { self.values.negative(value) }
    }

    /// By the definition of a game's value. It is for Left.
    fn value(&mut self, part: Part) -> Value {
        if let Some(&known) = self.known.get(&part) {
            return known;
        }
        let value = self.components(part).into_iter().fold(Value::ZERO, |sum, component @ (rules, position)| {
            let value = self.known.get(&component).copied().unwrap_or_else(|| {
                let [left, right] = [LEFT, RIGHT].map(|side| {
                    let options = self.contest.rulesets()[rules].options_of(&position, side);
                    Vec::from_iter(options.into_iter().map(|option| self.value((rules, option))))
                });
                self.values.construct(&left, &right)
            });
            self.known.insert(component, value);
            self.values.add(sum, value)
        });
        self.known.insert(part, value);
        value
    }

    fn switch_below(&mut self, value: Value) -> Switch {
        *self.switches.entry(value).or_insert_with(|| Switch::below(&mut self.values, value))
    }

    /// A part's cells in each line that the player's dominoes cross, and the opponent's never do.
    pub(crate) fn lines(&self, (rules, position): Part, player: Side) -> Option<Vec<Cells>> {
        let (grid, _) = self.boards[rules].as_ref().filter(|(_, moves)| *moves == Moves::Crossing)?;
        let used = |lines: &[Cells]| -> Vec<Cells> {
            lines.iter().map(|line| line & position.empty).filter(|&cells| cells != 0).collect()
        };
        let (across, along) = grid.lines(player);
        Some(used(across)).filter(|lines| lines.len() < Cut::BITS as usize && used(along).len() <= LONGEST_STRIP)
    }

    /// A lower bound on one or two of those lines.
    pub(crate) fn strip(&mut self, rules: usize, empty: Cells, player: Side) -> Switch {
        if let Some(&known) = self.strips.get(&(rules, empty, player)) {
            return known;
        }
        let value = self.value_for(player, (rules, Position { empty, ..Position::default() }));
        let switch = self.switch_below(value);
        self.strips.insert((rules, empty, player), switch);
        switch
    }

    /// Whether the player wins by the values alone, having given up every move across a cut of each large part.
    pub(crate) fn is_won(&mut self, form: &Form, cuts: &[Cut]) -> bool {
        let adds_up = form.large.is_empty() && form.small.len() <= MOST_VALUES;
        let is_won = if adds_up { self.adds_up_to_a_win(form) } else { self.has_winning_floor(form, cuts) };
        is_won && !self.values.has_overflowed()
    }

    fn adds_up_to_a_win(&mut self, form: &Form) -> bool {
        // Comparing two halves is far cheaper than adding them.
        let mut halves = [Value::ZERO, self.values.simple(form.simple)];
        for (place, &value) in form.small.iter().enumerate() {
            halves[place % 2] = self.values.add(halves[place % 2], value);
        }
        let (held, needed) = (halves[0], self.values.negative(halves[1]));
        if form.is_to_move { !self.values.le(held, needed) } else { self.values.le(needed, held) }
    }

    fn has_winning_floor(&mut self, form: &Form, cuts: &[Cut]) -> bool {
        let mut floor = Floor::default();
        for (&part, cut) in form.large.iter().zip(cuts) {
            let Some(lines) = self.lines(part, form.player).filter(|_| cut & cut >> 1 == 0) else { return false };
            for (place, &line) in lines.iter().enumerate().filter(|(place, _)| *place == 0 || cut >> place & 1 == 0) {
                let joined = lines.get(place + 1).filter(|_| cut >> (place + 1) & 1 == 1);
                floor.add(self.strip(part.0, line | joined.unwrap_or(&0), form.player));
            }
        }
        floor.add(Switch::of_number(form.simple.number));
        let infinitesimal = self.values.simple(Simple { number: Dyadic::ZERO, ..form.simple });
        for &value in form.small.iter().chain([&infinitesimal]) {
            floor.add(self.switch_below(value));
        }
        floor.wins(form.is_to_move)
    }
}
