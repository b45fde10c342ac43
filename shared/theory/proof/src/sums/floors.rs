//! Deciding a form without a search: by its values, and by lower bounds on its large components.

use plygrid_cgt::{Dyadic, Simple, Value};
use plygrid_game::Side;
use plygrid_rulesets::{Cells, Floor, LEFT, Position, Switch};
use smallvec::SmallVec;

use super::{Form, Part, Sums};
use crate::boards::Moves;
use crate::grounds::Ground;
use crate::shapes::{Grid, each, first};

/// The most values that are added up exactly.
const MOST_VALUES: usize = 4;
/// The longest strip whose value is computed.
const LONGEST_STRIP: usize = 11;

/// A bit for each line of a part, which is set if that line stays joined to the one before it.
type Cut = usize;

impl Sums {
    /// Whether the player wins by the values alone. In Domineering the player gives up every move across a cut of each
    /// large part, which is the best one unless `cuts` names it.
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
        let (mut floor, mut simple, mut support) = (Floor::default(), form.simple, self.support);
        for (place, &part @ (rules, position)) in form.large.iter().enumerate() {
            let Some(board) = self.board(rules) else { return false };
            match board.moves {
                Moves::Crossing => {
                    if !self.add_strips(part, form.player, cuts.get(place).copied(), &mut floor) {
                        return false;
                    }
                    support.rest_on(Ground::Cuts);
                }
                Moves::Tints { bars_own } => {
                    let Some((least, ground)) = least_of_tints(&board.grid, position.sides(form.player), bars_own)
                    else {
                        return false;
                    };
                    simple = simple + least;
                    support.rest_on(ground);
                }
                _ => return false,
            }
        }
        floor.add(Switch::of_number(simple.number));
        if !simple.is_number() {
            let infinitesimal = self.values.simple(Simple { number: Dyadic::ZERO, ..simple });
            floor.add(self.switch_below(infinitesimal));
        }
        form.small.iter().for_each(|&value| floor.add(self.switch_below(value)));
        let wins = floor.wins(form.is_to_move);
        if wins {
            self.support = support;
        }
        wins
    }

    fn switch_below(&mut self, value: Value) -> Switch {
        *self.switches.entry(value).or_insert_with(|| Switch::below(&mut self.values, value))
    }

    /// Returns whether the part can be cut so.
    fn add_strips(&mut self, part: Part, player: Side, cut: Option<Cut>, floor: &mut Floor) -> bool {
        let Some(lines) = self.lines(part, player) else { return false };
        let cut = cut.unwrap_or_else(|| self.best_cut(part.0, &lines, player));
        for (place, &line) in lines.iter().enumerate().filter(|(place, _)| *place == 0 || cut >> place & 1 == 0) {
            let joined = lines.get(place + 1).filter(|_| cut >> (place + 1) & 1 == 1);
            floor.add(self.strip(part.0, line | joined.unwrap_or(&0), player));
        }
        cut & cut >> 1 == 0
    }

    /// A part's cells in each line that the player's dominoes cross, and the opponent's never do.
    fn lines(&self, (rules, position): Part, player: Side) -> Option<SmallVec<[Cells; 16]>> {
        let (across, along) = self.board(rules)?.grid.lines(player);
        let used = |&line: &Cells| Some(line & position.empty).filter(|&cells| cells != 0);
        let lines = SmallVec::from_iter(across.iter().filter_map(used));
        let is_short = along.len() <= LONGEST_STRIP || along.iter().filter_map(used).count() <= LONGEST_STRIP;
        (is_short && lines.len() < Cut::BITS as usize).then_some(lines)
    }

    /// The cut whose strips have the highest mean, by dynamic programming.
    fn best_cut(&mut self, rules: usize, lines: &[Cells], player: Side) -> Cut {
        let (mut before, mut including, mut last) = ((0, 0), (0, 0), 0);
        for (place, &line) in lines.iter().enumerate() {
            let paired = (before.0 + self.strip(rules, last | line, player).mean(), before.1 | 1 << place);
            let single = (including.0 + self.strip(rules, line, player).mean(), including.1);
            (before, including, last) = (including, if paired.0 > single.0 { paired } else { single }, line);
        }
        including.1
    }

    /// A lower bound on one or two of those lines.
    fn strip(&mut self, rules: usize, empty: Cells, player: Side) -> Switch {
        if let Some(&known) = self.strips.get(&(rules, empty, player)) {
            return known;
        }
        let value = self.value_of_any((rules, Position::of_empty(empty)));
        let switch = self.switch_below(if player == LEFT { value } else { self.values.negative(value) });
        self.strips.insert((rules, empty, player), switch);
        switch
    }
}

/// A lower bound on Col or Snort, from the cells that are open to the player and those open to the opponent.
fn least_of_tints(grid: &Grid, (own, other): (Cells, Cells), bars_own: bool) -> Option<(Simple, Ground)> {
    let counted = bars_own.then(|| (count_cells(grid, own, other), Ground::Counting));
    let may_be_lost = counted.is_none_or(|(least, _)| least.number <= Dyadic::ZERO);
    if may_be_lost && can_answer(grid, own, other, bars_own) {
        Some((Simple::default(), Ground::Mirror))
    } else {
        counted
    }
}

/// Whether some reflection or half turn gives an answer to each move of the opponent, which that move does not spoil.
fn can_answer(grid: &Grid, own: Cells, other: Cells, bars_own: bool) -> bool {
    let outline = grid.outline(own | other);
    let images = |cells| grid.images(outline, cells);
    let spoiled = |cell| if bars_own { cell } else { cell | grid.beside(cell) };
    let is_kept = |way: usize| each(other).map(images).all(|cell| spoiled(cell[0]) & cell[way] == 0);
    own.count_ones() >= other.count_ones()
        && (1..4).any(|way| images(other)[way] & !images(own)[0] == 0 && is_kept(way))
}

/// In Col, the player gives up all cells but some of which no two are neighbours, and the opponent is freed of all
/// neighbours but one for each cell. That leaves single cells and pairs, whose values add up.
fn count_cells(grid: &Grid, own: Cells, other: Cells) -> Simple {
    let (mut kept, mut free) = (0, own);
    for wanted in [!other, other] {
        while let cell @ 1.. = first(free & wanted) {
            kept |= cell;
            free &= !(cell | grid.beside(cell));
        }
    }
    let mut halves = 2 * i64::from((kept & !other).count_ones());
    let (mut unpaired, mut single) = (other & !kept, 0);
    while let cell @ 1.. = first(unpaired) {
        let mate = first(grid.beside(cell) & unpaired);
        unpaired ^= cell | mate;
        single |= if mate == 0 { cell } else { 0 };
        halves -= 2;
    }
    let mut star = 0;
    // A cell that both may take is star. With a neighbour that is the opponent's alone, the two are worth -1/2.
    for cell in each(kept & other) {
        let mate = first(grid.beside(cell) & single);
        single ^= mate;
        halves += i64::from(mate != 0);
        star ^= u32::from(mate == 0);
    }
    Simple { number: Dyadic::from_raw(Dyadic::integer(halves).raw() / 2), ups: 0, star }
}
