//! Thermographs from temperature 0 upwards, and the means and temperatures read from them.

use foldhash::HashMap;

use crate::arena::{LEFT, RIGHT};
use crate::{Dyadic, Value, Values};

/// What a player can get by moving first at each temperature, counted in their own favour.
///
/// Holds the corners as (temperature, score) in raw units, from temperature 0. From one to the next the score stays
/// level or falls as fast as the temperature rises. After the last it stays level.
#[derive(Clone)]
pub(crate) struct Wall(Vec<(i64, i64)>);

impl Wall {
    fn at(&self, heat: i64) -> i64 {
        let next = self.0.partition_point(|corner| corner.0 <= heat);
        let (since, score) = self.0[next - 1];
        self.0.get(next).map_or(score, |after| (score - (heat - since)).max(after.1))
    }

    fn top(&self) -> (i64, i64) {
        self.0[self.0.len() - 1]
    }

    /// Adds a point, dropping the one before if that is no corner.
    fn extend(&mut self, point: (i64, i64)) {
        if let [.., before, last] = self.0[..]
            && (before.1 == last.1) == (last.1 == point.1)
        {
            self.0.pop();
        }
        self.0.push(point);
    }

    /// The temperatures at which either wall turns.
    fn turns_with(&self, other: &Wall) -> Vec<i64> {
        let mut turns: Vec<i64> = self.0.iter().chain(&other.0).map(|corner| corner.0).collect();
        turns.sort_unstable();
        turns.dedup();
        turns
    }

    fn lesser(&self, other: &Wall) -> Wall {
        let mut lesser = Wall(Vec::new());
        let (mut last_heat, mut last_lead) = (0, 0i64);
        for heat in self.turns_with(other) {
            let lead = self.at(heat) - other.at(heat);
            if lead.signum() * last_lead.signum() < 0 {
                let crossing = last_heat + last_lead.abs();
                lesser.extend((crossing, self.at(crossing)));
            }
            lesser.extend((heat, self.at(heat).min(other.at(heat))));
            (last_heat, last_lead) = (heat, lead);
        }
        lesser
    }

    /// The wall of the player who pays the tax and then faces this one, up to where the game freezes.
    fn taxed(&self, temperature: i64) -> Wall {
        let mut wall = Wall(Vec::new());
        for heat in self.0.iter().map(|corner| corner.0).filter(|&heat| heat < temperature).chain([temperature]) {
            wall.extend((heat, -self.at(heat) - heat));
        }
        wall
    }
}

/// The least tax at which moving first gains nothing, given the replies to each player's best moves. `None` if it is
/// too fine a fraction.
fn freezing_point([first, second]: &[Wall; 2]) -> Option<i64> {
    let gain = |heat: i64| -first.at(heat) - second.at(heat) - 2 * heat;
    let Some(hot) = first.turns_with(second).into_iter().take_while(|&heat| gain(heat) > 0).last() else {
        return Some(0);
    };
    let (gain, rate) = (gain(hot), gain(hot) - gain(hot + 1));
    (gain.checked_rem(rate)? == 0).then(|| hot + gain / rate)
}

/// The walls worked out so far. Both of a value's walls end at its temperature.
pub(crate) type Thermographs = HashMap<Value, [Wall; 2]>;

/// How a game's stops close in as every move is taxed more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thermograph {
    /// The left wall's corners as (temperature, value), from temperature 0 up to the foot of the mast.
    pub left: Vec<(Dyadic, Dyadic)>,
    /// The right wall's corners, likewise.
    pub right: Vec<(Dyadic, Dyadic)>,
}

impl Values {
    /// The thermograph from temperature 0 upwards. A game that is not hot has only a mast.
    pub fn thermograph(&mut self, value: Value) -> Thermograph {
        let [left, right] = self.walls(value);
        let corners =
            |wall: &Wall, sign: i64| wall.0.iter().map(|&(heat, score)| (Dyadic(heat), Dyadic(sign * score))).collect();
        Thermograph { left: corners(left, 1), right: corners(right, -1) }
    }

    /// What each copy is worth in a sum of many copies.
    pub fn mean(&mut self, value: Value) -> Dyadic {
        match self.as_simple(value) {
            Some(simple) => simple.number,
            None => Dyadic(self.walls(value)[LEFT].top().1),
        }
    }

    /// How urgent it is to move. A number with denominator d has -1/d; a number plus an infinitesimal has 0.
    pub fn temperature(&mut self, value: Value) -> Dyadic {
        match self.as_simple(value) {
            Some(simple) if simple.is_number() => -simple.number.grain(),
            Some(_) => Dyadic::ZERO,
            None => Dyadic(self.walls(value)[LEFT].top().0),
        }
    }

    fn walls(&mut self, value: Value) -> &[Wall; 2] {
        if !self.thermographs.contains_key(&value) {
            let walls = self.build_walls(value);
            self.thermographs.insert(value, walls);
        }
        &self.thermographs[&value]
    }

    fn build_walls(&mut self, value: Value) -> [Wall; 2] {
        let (left_stop, right_stop) = self.stops(value);
        let mast = || [left_stop, -left_stop].map(|score| Wall(vec![(0, score.0)]));
        if left_stop == right_stop {
            return mast();
        }
        let replies = [LEFT, RIGHT].map(|side| self.weakest_reply(value, side));
        let Some(temperature) = freezing_point(&replies) else {
            self.overflow();
            return mast();
        };
        replies.map(|reply| reply.taxed(temperature))
    }

    /// The opponent's wall after the player's best move at each temperature.
    fn weakest_reply(&mut self, value: Value, side: usize) -> Wall {
        let mut weakest: Option<Wall> = None;
        let mut options = self.cursor(value, side);
        while let Some(option) = self.advance(&mut options) {
            let reply = &self.walls(option)[1 - side];
            weakest = Some(weakest.map_or_else(|| reply.clone(), |so_far| so_far.lesser(reply)));
        }
        weakest.expect("both players can move in a hot game")
    }
}
