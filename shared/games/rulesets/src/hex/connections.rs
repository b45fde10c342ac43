//! Virtual connections, by Anshelevich's H-search (2002).
//!
//! A connection joins two points by the empty cells of its carrier. A full one holds whoever moves first, and a semi
//! one if its player does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bit_iter::BitIter;

use super::network::{Network, Spots};

/// The carriers that are kept for two points. The smallest are found first.
const MOST_FULL: usize = 4;
const MOST_SEMI: usize = 8;
/// The semi connections that one full one may be made of.
const MOST_ALTERNATIVES: usize = 4;
/// The largest carrier between two empty cells. There are very many such connections, and the large ones seldom help.
const WIDEST_BETWEEN_SPOTS: u32 = 2;

/// What a player's connections say of the whole game.
#[derive(Clone, Copy, Default)]
pub(super) struct Threats {
    /// Whether the player wins by moving first.
    pub(super) wins_first: bool,
    /// Any move of the opponent's outside this loses.
    pub(super) must_play: Spots,
    /// Grows with how much of the board is connected to the player's borders.
    pub(super) reach: i32,
    /// The connections that were looked at.
    pub(super) work: u64,
}

/// The connections between two points.
#[derive(Clone, Default)]
struct Link {
    full: Vec<Spots>,
    semi: Vec<Spots>,
}

fn has_subset(carriers: &[Spots], carrier: Spots) -> bool {
    carriers.iter().any(|known| known & !carrier == 0)
}

/// Its points are the spots, then the groups, then the borders.
#[derive(Default)]
pub(super) struct HSearch {
    spots: usize,
    first_border: usize,
    points: usize,
    links: Vec<Link>,
    /// By point: those to which it has a full connection.
    partners: Vec<Vec<usize>>,
    /// Full connections that have yet to be used: size, carrier and ends.
    queue: BinaryHeap<Reverse<(u32, Spots, u8, u8)>>,
    work: u64,
}

impl HSearch {
    pub(super) fn run(&mut self, network: &Network) -> Threats {
        self.begin(network);
        while let Some(Reverse((_, carrier, one, other))) = self.queue.pop() {
            let (one, other) = (usize::from(one), usize::from(other));
            self.work += 1;
            if self.wants_full(one, other, carrier) {
                self.concatenate(one, other, carrier);
                self.concatenate(other, one, carrier);
                self.keep_full(one, other, carrier);
            }
        }
        let to_borders = (self.first_border..self.points).map(|border| self.partners[border].len() as i32);
        let mut threats = Threats { wins_first: false, must_play: !0, reach: to_borders.sum(), work: self.work };
        for point in 0..self.first_border {
            self.join_borders(point, self.first_border, self.spot(point), &mut threats);
        }
        threats
    }

    fn begin(&mut self, network: &Network) {
        self.spots = network.near.len();
        self.first_border = self.spots + network.groups.len();
        self.points = self.first_border + network.borders.len();
        self.work = 0;
        self.links.resize(self.links.len().max(self.points * self.points), Link::default());
        for link in &mut self.links[..self.points * self.points] {
            link.full.clear();
            link.semi.clear();
        }
        self.partners.resize(self.partners.len().max(self.points), Vec::new());
        self.partners.iter_mut().for_each(Vec::clear);

        for (point, &beside) in network.near.iter().chain(&network.groups).chain(&network.borders).enumerate() {
            BitIter::from(beside).filter(|&spot| spot < point).for_each(|spot| self.offer_full(point, spot, 0));
        }
        // Only with three borders is a group on one of them a point of its own.
        for (border, groups) in (self.first_border..).zip(&network.groups_on_borders) {
            groups.iter().for_each(|group| self.offer_full(border, self.spots + group, 0));
        }
    }

    /// The point as a set, which is empty unless it is a spot.
    fn spot(&self, point: usize) -> Spots {
        if point < self.spots { 1 << point } else { 0 }
    }

    fn place(&self, one: usize, other: usize) -> usize {
        one.min(other) * self.points + one.max(other)
    }

    fn wants_full(&self, one: usize, other: usize, carrier: Spots) -> bool {
        let full = &self.links[self.place(one, other)].full;
        full.len() < MOST_FULL && !has_subset(full, carrier)
    }

    fn is_too_wide(&self, one: usize, other: usize, carrier: Spots) -> bool {
        one.max(other) < self.spots && carrier.count_ones() > WIDEST_BETWEEN_SPOTS
    }

    fn offer_full(&mut self, one: usize, other: usize, carrier: Spots) {
        if !self.is_too_wide(one, other, carrier) && self.wants_full(one, other, carrier) {
            self.queue.push(Reverse((carrier.count_ones(), carrier, one as u8, other as u8)));
        }
    }

    fn keep_full(&mut self, one: usize, other: usize, carrier: Spots) {
        let place = self.place(one, other);
        if self.links[place].full.is_empty() {
            self.partners[one].push(other);
            self.partners[other].push(one);
        }
        self.links[place].full.push(carrier);
    }

    /// The AND rule, for a new connection from `start` to `middle`, and each known one from there on.
    fn concatenate(&mut self, start: usize, middle: usize, carrier: Spots) {
        if middle >= self.first_border {
            return;
        }
        for partner in 0..self.partners[middle].len() {
            let end = self.partners[middle][partner];
            if end == start || carrier & self.spot(end) != 0 || start.min(end) >= self.first_border {
                continue;
            }
            let place = self.place(middle, end);
            for known in 0..self.links[place].full.len() {
                let rest = self.links[place].full[known];
                match self.spot(middle) {
                    _ if rest & (carrier | self.spot(start)) != 0 => {}
                    0 => self.offer_full(start, end, carrier | rest),
                    key => self.offer_semi(start, end, carrier | rest | key),
                }
            }
        }
    }

    fn offer_semi(&mut self, one: usize, other: usize, carrier: Spots) {
        if self.is_too_wide(one, other, carrier) {
            return;
        }
        let place = self.place(one, other);
        let Link { full, semi } = &mut self.links[place];
        if full.len() == MOST_FULL || has_subset(full, carrier) || has_subset(semi, carrier) {
            return;
        }
        semi.retain(|known| carrier & !known != 0);
        let mut semi = std::mem::take(semi);
        let common = semi.iter().fold(!0, |common, known| common & known);
        if common & carrier == 0 {
            self.combine((one, other), &semi, (carrier, carrier), MOST_ALTERNATIVES - 1);
        }
        if semi.len() < MOST_SEMI || common & !carrier != 0 {
            semi.push(carrier);
        }
        self.links[place].semi = semi;
    }

    /// The OR rule: semi connections that have no cell in common make a full one. Up to `room` more are added to
    /// those whose union and intersection are given.
    fn combine(&mut self, ends: (usize, usize), semi: &[Spots], (union, common): (Spots, Spots), room: usize) {
        for (place, &carrier) in semi.iter().enumerate().filter(|(_, carrier)| common & !**carrier != 0) {
            if common & carrier == 0 {
                self.offer_full(ends.0, ends.1, union | carrier);
            } else if room > 1 {
                self.combine(ends, &semi[place + 1..], (union | carrier, common & carrier), room - 1);
            }
        }
    }

    /// Notes each way in which a point is joined to this border and all later ones, by cells outside `used`.
    fn join_borders(&self, point: usize, border: usize, used: Spots, threats: &mut Threats) {
        if border == self.points {
            threats.wins_first = true;
            threats.must_play &= if point < self.spots { used } else { 0 };
            return;
        }
        for carrier in self.links[self.place(point, border)].full.iter().filter(|&&carrier| carrier & used == 0) {
            self.join_borders(point, border + 1, used | carrier, threats);
        }
    }
}
