//! Captures: a piece goes on while it can, and taken pieces block the way until the move ends.

use std::ops::ControlFlow;

use crate::board::{Bit, DIRECTIONS, Direction, Squares, any_way, bits, forward, look_along, slide, step, step_back};
use crate::position::{Move, Position};
use crate::{Rules, Variant};

impl Position {
    /// The mover's pieces that can jump a neighbour.
    #[inline(always)]
    fn jumpers(&self, rules: impl Rules) -> Squares {
        let empty = self.empty(rules);
        if rules.variant().has_long_reach() {
            return jump_origins(self.theirs, empty) & self.ours;
        }
        let [left, right] = forward(self.turn).map(|way| step_back(step_back(empty, way) & self.theirs, way));
        (left | right | jump_origins(self.theirs, empty) & self.kings) & self.ours
    }

    #[inline(always)]
    pub(crate) fn must_capture(&self, rules: impl Rules) -> bool {
        self.jumpers(rules) != 0
            || (rules.variant().has_long_reach()
                && self.ours & self.kings != 0
                && king_captures_from_afar(self.ours & self.kings, self.theirs, self.empty(rules)))
    }

    /// The capture, in the usual case that one man has one route.
    #[inline(always)]
    fn only_capture(&self, rules: impl Rules) -> Option<Move> {
        let jumper = self.jumpers(rules);
        if jumper & jumper.wrapping_sub(1) != 0 || self.ours & self.kings != 0 || !rules.variant().has_long_reach() {
            return None;
        }
        let empty = self.empty(rules) | jumper;
        let (mut at, mut taken) = (jumper.trailing_zeros() % 64, 0);
        loop {
            let victim = jumpable_from(1 << at, empty) & self.theirs & !taken;
            if victim == 0 {
                return Some(Move::new(jumper.trailing_zeros(), at, taken));
            }
            if victim & (victim - 1) != 0 || self.crowns_in_passing(rules, Move::new(0, 0, victim)) {
                return None;
            }
            (at, taken) = (2 * victim.trailing_zeros() - at, taken | victim);
        }
    }

    /// Visits the legal captures, of which there must be one.
    #[inline(always)]
    pub(crate) fn for_each_capture<B>(
        &self,
        rules: impl Rules,
        mut visit: impl FnMut(Move) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        if let Some(only) = self.only_capture(rules) {
            return visit(only);
        }
        if self.count_single_jumps(rules).is_some() {
            for from in bits(self.jumpers(rules)) {
                for victim in bits(jumpable_from(1 << from, self.empty(rules)) & self.theirs) {
                    visit(Move::new(from, 2 * victim - from, 1 << victim))?;
                }
            }
            return ControlFlow::Continue(());
        }
        let mut found = Captures::new();
        self.find_captures(rules, &mut found);
        for index in 0..found.len() {
            visit(if index < FEW { found.first[index] } else { found.rest[index - FEW] })?;
        }
        ControlFlow::Continue(())
    }

    /// Counts the legal captures, of which there must be one.
    #[inline(always)]
    pub(crate) fn count_captures(&self, rules: impl Rules) -> usize {
        if let Some(count) = self.count_single_jumps(rules) {
            return count as usize;
        }
        if self.only_capture(rules).is_some() {
            return 1;
        }
        let mut found = Captures::new();
        self.find_captures(rules, &mut found);
        found.len()
    }

    /// The number of captures, if all are by men and take one piece.
    #[inline(always)]
    fn count_single_jumps(&self, rules: impl Rules) -> Option<u32> {
        if !rules.variant().has_long_reach() || rules.variant().crowns_in_passing() || self.ours & self.kings != 0 {
            return None;
        }
        let empty = self.empty(rules);
        let landings = |way| step(step(self.ours, way) & self.theirs, way) & empty;
        let count = |way| landings(way).count_ones();
        let [a, b, c, d] = DIRECTIONS;
        (any_way(landings) & jump_origins(self.theirs, empty) == 0).then(|| count(a) + count(b) + count(c) + count(d))
    }

    #[inline(never)]
    fn find_captures(&self, rules: impl Rules, found: &mut Captures) {
        let (crowning_row, empty, flies) =
            (self.crowning_row(rules), self.empty(rules), rules.variant().has_long_reach());
        let mut walk = Walk { rules, crowning_row, from: 0, empty, lookouts: [!0; 4], found };
        for from in bits(self.jumpers(rules) & !self.kings) {
            (walk.from, walk.empty) = (from, empty | 1 << from);
            if flies {
                walk.man(1 << from, self.theirs, 0, 0)
            } else {
                walk.short(&forward(self.turn), 1 << from, self.theirs, 0, 0)
            }
        }
        let kings = self.ours & self.kings;
        if !flies {
            for from in bits(self.kings & self.jumpers(rules)) {
                (walk.from, walk.empty) = (from, empty | 1 << from);
                walk.short(&DIRECTIONS, 1 << from, self.theirs, 0, 0)
            }
        } else if kings != 0 {
            let open = empty | kings;
            let lookouts = |way| slide(step_back(open, way) & self.theirs, 64 - way, open);
            let [a, b, c, d] = DIRECTIONS;
            walk.lookouts = [lookouts(a), lookouts(b), lookouts(c), lookouts(d)];
            for from in bits(kings & walk.lookouts.iter().fold(0, |all, one| all | one)) {
                (walk.from, walk.empty) = (from, empty | 1 << from);
                walk.king(from, self.theirs);
            }
        }
    }

    /// Every route of a legal capture, as its landing squares. Where a king goes straight on, it may have paused on
    /// any square between two pieces; the nearest comes first.
    pub(crate) fn routes(&self, rules: Variant, capture: Move) -> Vec<Vec<Bit>> {
        let is_flying_king = rules.has_long_reach() && self.kings & 1 << capture.from() != 0;
        let flies = |left: Squares| {
            is_flying_king || self.crowns_in_passing(rules, Move::new(0, 0, capture.captured() & !left))
        };
        let empty = self.empty(rules) | 1 << capture.from();
        let mut routes = Vec::new();
        let mut partial = std::collections::VecDeque::from([(vec![capture.from()], capture.captured())]);
        while let Some((route, left)) = partial.pop_front() {
            let at = route[route.len() - 1];
            if left == 0 && at == capture.to() {
                routes.push(route);
                continue;
            }
            for way in DIRECTIONS {
                let runway = if flies(left) { slide(1 << at, way, empty) } else { 0 };
                let victim = step(runway | 1 << at, way) & left;
                let mut landing = step(victim, way) & empty;
                while landing != 0 {
                    partial.push_back(([&route[..], &[landing.trailing_zeros()]].concat(), left & !victim));
                    landing = if flies(left) { step(landing, way) & empty } else { 0 };
                }
            }
        }
        routes
    }
}

#[inline(never)]
fn king_captures_from_afar(kings: Squares, victims: Squares, empty: Squares) -> bool {
    any_way(|way| step(step(slide(kings, way, empty), way) & victims, way)) & empty != 0
}

/// The squares from which one of `victims` can be jumped.
#[inline]
fn jump_origins(victims: Squares, empty: Squares) -> Squares {
    any_way(|way| step_back(step_back(empty, way) & victims, way))
}

/// The neighbours of `at` that have an empty square behind them.
#[inline]
fn jumpable_from(at: Squares, empty: Squares) -> Squares {
    any_way(|way| step(at, way) & step_back(empty, way))
}

/// More captures than this occur only in composed positions.
const FEW: usize = 16;

/// The legal captures found so far, each once.
struct Captures {
    length: u32,
    count: usize,
    first: [Move; FEW],
    rest: Vec<Move>,
}

impl Captures {
    #[inline]
    fn new() -> Captures {
        Captures { length: 1, count: 0, first: [Move::new(0, 0, 0); FEW], rest: Vec::new() }
    }

    #[inline]
    fn len(&self) -> usize {
        self.count + self.rest.len()
    }

    #[inline]
    fn offer(&mut self, rules: impl Rules, capture: Move, length: u32) {
        if rules.variant().must_take_most() && length < self.length {
            return;
        }
        if rules.variant().must_take_most() && length > self.length {
            (self.length, self.count) = (length, 0);
            self.rest.clear();
        }
        // Two routes can take the same pieces only by going round a ring of at least four.
        if length >= 4 && (self.first[..self.count].contains(&capture) || self.rest.contains(&capture)) {
            return;
        }
        if self.count < FEW {
            self.first[self.count] = capture;
            self.count += 1;
        } else {
            self.rest.push(capture);
        }
    }
}

/// One piece's way through the enemy.
struct Walk<'a, V> {
    rules: V,
    /// Where the mover's men are crowned.
    crowning_row: Squares,
    from: Bit,
    /// Includes the square that the piece left, and never a taken piece's.
    empty: Squares,
    /// By direction: the squares from which a king might capture. No others need be tried.
    lookouts: [Squares; 4],
    found: &'a mut Captures,
}

impl<V: Rules> Walk<'_, V> {
    /// Goes on with a piece that jumps only its neighbours, and only in these directions.
    fn short(&mut self, ways: &[Direction], at: Squares, victims: Squares, taken: Squares, length: u32) {
        let mut has_jumped = false;
        for &way in ways {
            let (victim, landing) = (step(at, way) & victims, step(step(at, way), way) & self.empty);
            if victim != 0 && landing != 0 {
                self.short(ways, landing, victims & !victim, taken | victim, length + 1);
                has_jumped = true;
            }
        }
        if !has_jumped {
            self.found.offer(self.rules, Move::new(self.from, at.trailing_zeros(), taken), length);
        }
    }

    /// Goes on from a square on which the man has a jump.
    fn man(&mut self, at: Squares, victims: Squares, taken: Squares, length: u32) {
        for victim in bits(jumpable_from(at, self.empty) & victims) {
            let landing = 2 * victim - at.trailing_zeros();
            let (victims, taken) = (victims & !(1 << victim), taken | 1 << victim);
            if self.rules.variant().crowns_in_passing() && self.crowning_row & 1 << landing != 0 {
                match (landing + 64 - victim) % 64 {
                    58 => self.king_lands::<0>(victim, victims, taken, length + 1),
                    59 => self.king_lands::<1>(victim, victims, taken, length + 1),
                    5 => self.king_lands::<2>(victim, victims, taken, length + 1),
                    _ => self.king_lands::<3>(victim, victims, taken, length + 1),
                }
            } else if jump_origins(victims, self.empty) & 1 << landing != 0 {
                self.man(1 << landing, victims, taken, length + 1);
            } else {
                self.found.offer(self.rules, Move::new(self.from, landing, taken), length + 1);
            }
        }
    }

    #[inline(always)]
    fn king(&mut self, at: Bit, victims: Squares) {
        self.king_along::<0>(at, victims, 0, 0);
        self.king_along::<1>(at, victims, 0, 0);
        self.king_along::<2>(at, victims, 0, 0);
        self.king_along::<3>(at, victims, 0, 0);
    }

    /// Takes the first piece along `DIRECTIONS[WAY]`, if it can, and goes on. Returns whether it could.
    #[inline(always)]
    fn king_along<const WAY: usize>(&mut self, at: Bit, victims: Squares, taken: Squares, length: u32) -> bool {
        let victim = look_along::<WAY>(at, self.empty).1 & victims & step_back(self.empty, DIRECTIONS[WAY]);
        if victim != 0 {
            self.king_lands::<WAY>(victim.trailing_zeros(), victims & !victim, taken | victim, length + 1);
        }
        victim != 0
    }

    fn king_lands<const WAY: usize>(&mut self, victim: Bit, victims: Squares, taken: Squares, length: u32) {
        let (landings, _) = look_along::<WAY>(victim, self.empty);
        let nearest_first = |mut squares: Squares| {
            std::iter::from_fn(move || {
                let bit = if WAY < 2 { squares.checked_ilog2()? } else { bits(squares).next()? };
                squares ^= 1 << bit;
                Some(bit)
            })
        };
        // Going straight on is the same from every landing square, so it is tried once.
        let mut goes_on = self.king_along::<WAY>(victim, victims, taken, length);
        let is_steep = WAY == 0 || WAY == 3;
        let across = if is_steep { self.lookouts[2] | self.lookouts[1] } else { self.lookouts[3] | self.lookouts[0] };
        for at in nearest_first(landings & across) {
            goes_on |= match is_steep {
                true => {
                    self.king_along::<2>(at, victims, taken, length) | self.king_along::<1>(at, victims, taken, length)
                }
                false => {
                    self.king_along::<3>(at, victims, taken, length) | self.king_along::<0>(at, victims, taken, length)
                }
            };
        }
        // Whatever the variant, a king must land where it can go on, if there is such a square.
        if goes_on {
            return;
        }
        let mut offer = |to| self.found.offer(self.rules, Move::new(self.from, to, taken), length);
        // Stored entries name moves by their places, so each variant keeps its order.
        if self.rules.variant().must_take_most() {
            nearest_first(landings).for_each(&mut offer);
        } else {
            bits(landings).for_each(&mut offer);
        }
    }
}
