//! Captures: a piece goes on while it can, and taken pieces block the way until the move ends.

use std::ops::ControlFlow;

use crate::board::{Bit, DIRECTIONS, Direction, Squares, any_way, bits, forward, slide, step, step_back};
use crate::position::{Move, Position};
use crate::{Rules, Variant};

impl Position {
    /// The mover's pieces that can jump a neighbour.
    #[inline]
    fn jumpers(&self, rules: impl Rules) -> Squares {
        let empty = self.empty(rules);
        if rules.variant().has_long_reach() {
            return jump_origins(self.theirs, empty) & self.ours;
        }
        let [left, right] = forward(self.turn).map(|way| step_back(step_back(empty, way) & self.theirs, way));
        (left | right | jump_origins(self.theirs, empty) & self.kings) & self.ours
    }

    #[inline]
    pub(crate) fn must_capture(&self, rules: impl Rules) -> bool {
        self.jumpers(rules) != 0
            || (rules.variant().has_long_reach() && self.ours & self.kings != 0 && self.king_captures_from_afar(rules))
    }

    #[inline]
    fn king_captures_from_afar(&self, rules: impl Rules) -> bool {
        let (empty, kings) = (self.empty(rules), self.ours & self.kings);
        any_way(|way| step(step(slide(kings, way, empty), way) & self.theirs, way)) & empty != 0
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
        let mut found = Captures::new();
        self.find_captures(rules, &mut found);
        for index in 0..found.len() {
            visit(if index < FEW { found.first[index] } else { found.rest[index - FEW] })?;
        }
        ControlFlow::Continue(())
    }

    /// Counts the legal captures, of which there must be one.
    #[inline]
    pub(crate) fn count_captures(&self, rules: impl Rules) -> usize {
        if self.only_capture(rules).is_some() {
            return 1;
        }
        let mut found = Captures::new();
        self.find_captures(rules, &mut found);
        found.len()
    }

    fn find_captures(&self, rules: impl Rules, found: &mut Captures) {
        let (crowning_row, empty, flies) =
            (self.crowning_row(rules), self.empty(rules), rules.variant().has_long_reach());
        for from in bits(self.jumpers(rules) & !self.kings) {
            let mut walk = Walk { rules, crowning_row, from, empty: empty | 1 << from, found };
            if flies {
                walk.man(1 << from, self.theirs, 0, 0)
            } else {
                walk.short(&forward(self.turn), 1 << from, self.theirs, 0, 0)
            }
        }
        for from in bits(self.kings & if flies { self.ours } else { self.jumpers(rules) }) {
            let mut walk = Walk { rules, crowning_row, from, empty: empty | 1 << from, found };
            if flies {
                walk.king(1 << from, self.theirs, 0, 0)
            } else {
                walk.short(&DIRECTIONS, 1 << from, self.theirs, 0, 0)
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
                self.king_lands((landing + 64 - victim) % 64, 1 << victim, victims, taken, length + 1);
            } else if jump_origins(victims, self.empty) & 1 << landing != 0 {
                self.man(1 << landing, victims, taken, length + 1);
            } else {
                self.found.offer(self.rules, Move::new(self.from, landing, taken), length + 1);
            }
        }
    }

    fn king(&mut self, at: Squares, victims: Squares, taken: Squares, length: u32) {
        for way in DIRECTIONS {
            self.king_along(way, at, victims, taken, length);
        }
    }

    /// Takes the first piece along one diagonal, if it can, and goes on. Returns whether it could.
    #[inline(always)]
    fn king_along(&mut self, way: Direction, at: Squares, victims: Squares, taken: Squares, length: u32) -> bool {
        let mut square = step(at, way);
        while square & self.empty != 0 {
            square = step(square, way);
        }
        let can_take = square & victims != 0 && step(square, way) & self.empty != 0;
        if can_take {
            self.king_lands(way, square, victims & !square, taken | square, length + 1);
        }
        can_take
    }

    fn king_lands(&mut self, way: Direction, victim: Squares, victims: Squares, taken: Squares, length: u32) {
        let across = if way == 5 || way == 59 { 6 } else { 5 };
        let (rules, mut landing) = (self.rules, step(victim, way));
        // Going straight on is the same from every landing square, so it is tried once.
        let mut goes_on = self.king_along(way, landing, victims, taken, length);
        while landing & self.empty != 0 {
            goes_on |= self.king_along(across, landing, victims, taken, length);
            goes_on |= self.king_along(64 - across, landing, victims, taken, length);
            if rules.variant().must_take_most() {
                self.found.offer(rules, Move::new(self.from, landing.trailing_zeros(), taken), length);
            }
            landing = step(landing, way);
        }
        // Whatever the variant, a king must land where it can go on, if there is such a square.
        if !rules.variant().must_take_most() && !goes_on {
            for to in bits(slide(victim, way, self.empty)) {
                self.found.offer(rules, Move::new(self.from, to, taken), length);
            }
        }
    }
}
