//! Whether a table's win survives the counts and the repetitions.
//!
//! A state is a position with its counters. The quickest win never visits a position twice, so of the history only
//! the positions that have already occurred twice matter, and each is simply a draw. A graph of states is grown from
//! the root. Its tips are given the tables' distance, which no rule can shorten, and it is solved backwards. If the
//! root is then a draw, that is proved. If the winner's strategy reaches only tips that no rule can touch, so is the win.

use foldhash::HashMap;
use plygrid_draughts::{DrawRules, Position};
use plygrid_game::{Game, Key, MAX_DEPTH, MoveIndex};
use plygrid_memory::Claim;

use super::{Player, Ruling};
use crate::allowance::no_room;
use crate::{Outcome, Poll, TableError};

type StateId = u32;

/// Every position that a rule has drawn, as one state.
const DRAWN: StateId = 0;
const ROOT: StateId = 1;
/// The distance of a state that is not won.
const NEVER: u32 = u32::MAX;
/// After this many rounds the graph also grows by a quarter in each, so that a draw takes few.
const GUIDED_ROUNDS: usize = 3;
const POLL_EVERY: usize = 256;
/// With its moves, its place in the index, and its parents while the graph is solved.
const BYTES_PER_STATE: usize = 320;

struct State {
    position: Position,
    /// A lower bound on the distance. The winner is to move if the tables' distance is odd.
    plies: u32,
    is_winners_turn: bool,
    /// Whether only kings have moved since the root, so that the history can recur.
    is_reversible: bool,
    /// Whether a rule might lengthen it, and its moves have not been looked at.
    is_in_doubt: bool,
    /// All the loser's moves, or those of the winner that keep the win. Empty at a tip.
    moves: Box<[(MoveIndex, StateId)]>,
}

pub(super) struct Graph<'a> {
    player: &'a Player<'a>,
    has_counts: bool,
    twice_seen: Vec<Key>,
    /// The least distance of those. A quicker win cannot pass through any.
    nearest_repetition: u32,
    states: Vec<State>,
    ids: HashMap<(Key, u64), StateId>,
    expanded: usize,
    claim: Claim,
}

impl<'a> Graph<'a> {
    pub(super) fn new(player: &'a Player, rules: DrawRules, game: &[Position], plies: u32) -> Result<Self, TableError> {
        let root = game[game.len() - 1];
        let recent = &game[(game.len() - 1).saturating_sub(player.game.reversible_plies(&root))..];
        let (mut visits, mut twice_seen, mut nearest_repetition) = (HashMap::<_, u32>::default(), Vec::new(), NEVER);
        for position in recent {
            let key = player.game.key(position);
            if *visits.entry(key).and_modify(|visits| *visits += 1).or_insert(1) == 2 {
                twice_seen.push(key);
                nearest_repetition = nearest_repetition.min(player.tables.outcome(position)?.plies().unwrap_or(NEVER));
            }
        }
        let has_counts = rules == DrawRules::Fmjd;
        let (states, ids, claim) = Default::default();
        let mut graph = Graph { player, has_counts, twice_seen, nearest_repetition, states, ids, expanded: 0, claim };
        graph.states =
            vec![State { is_in_doubt: false, ..graph.tip(root, NEVER, false) }, graph.tip(root, plies, true)];
        Ok(graph)
    }

    fn tip(&self, position: Position, plies: u32, is_reversible: bool) -> State {
        let is_in_doubt = (self.has_counts && plies > self.player.game.safe_plies(&position))
            || (is_reversible && plies > self.nearest_repetition);
        State { position, plies, is_winners_turn: plies % 2 == 1, is_reversible, is_in_doubt, moves: Box::default() }
    }

    fn state(&self, id: StateId) -> &State {
        &self.states[id as usize]
    }

    fn expand(&mut self, id: StateId, poll: Poll) -> Result<(), TableError> {
        let (game, State { position, is_winners_turn, is_reversible, .. }) = (&self.player.game, self.state(id));
        let (is_winners_turn, was_reversible) = (*is_winners_turn, *is_reversible);
        let mut moves = Vec::new();
        for (index, next, outcome) in self.player.replies(position)? {
            let Some(plies) = outcome.plies().filter(|plies| !is_winners_turn || plies % 2 == 0) else { continue };
            let key = game.key(&next);
            if (plies > 0 && game.is_drawn_by_count(&next)) || self.twice_seen.contains(&key) {
                moves.push((index, DRAWN));
                continue;
            }
            let fresh = self.states.len() as StateId;
            let child = *self.ids.entry((key, game.pressing_counts(&next, MAX_DEPTH))).or_insert(fresh);
            if child == fresh {
                self.states.push(self.tip(next, plies, was_reversible && game.reversible_plies(&next) > 0));
            }
            moves.push((index, child));
        }
        let state = &mut self.states[id as usize];
        (state.moves, state.is_in_doubt) = (moves.into(), false);
        self.expanded += 1;
        let covered = self.claim.cover(BYTES_PER_STATE * self.states.len());
        covered.map_err(|shortage| no_room("apply the draw rules to", "the tables", shortage))?;
        let stops = self.expanded.is_multiple_of(POLL_EVERY) && poll(POLL_EVERY as u64);
        if stops { Err(TableError::Stopped) } else { Ok(()) }
    }

    /// The move that is best for a state's mover by the distances so far.
    fn choice(&self, id: StateId) -> Option<(MoveIndex, StateId)> {
        let moves = self.state(id).moves.iter().copied();
        match self.state(id).is_winners_turn {
            true => moves.min_by_key(|&(_, child)| (self.state(child).plies, self.state(child).is_in_doubt)),
            false => moves.max_by_key(|&(_, child)| self.state(child).plies),
        }
    }

    /// Expands every doubtful state that the winner's strategy can reach.
    fn follow_strategy(&mut self, most_states: usize, poll: Poll) -> Result<(), TableError> {
        let (mut waiting, mut was_visited) = (vec![ROOT], Vec::new());
        while let Some(id) = waiting.pop() {
            was_visited.resize(self.states.len(), false);
            if std::mem::replace(&mut was_visited[id as usize], true) {
                continue;
            }
            if self.state(id).is_in_doubt {
                self.expand(id, poll)?;
                if self.states.len() > most_states {
                    break;
                }
            }
            match self.choice(id) {
                Some((_, child)) if self.state(child).plies == NEVER => {}
                Some((_, child)) if self.state(id).is_winners_turn => waiting.push(child),
                _ => waiting.extend(self.state(id).moves.iter().map(|&(_, child)| child)),
            }
        }
        Ok(())
    }

    /// Gives each expanded state the distance that follows from the tips', nearest first.
    fn solve_backwards(&mut self) {
        let mut parents = vec![Vec::new(); self.states.len()];
        let (mut moves_needed, mut by_plies) = (Vec::new(), Vec::<Vec<StateId>>::new());
        for (id, state) in (0..).zip(&mut self.states) {
            moves_needed.push(if state.is_winners_turn { 1 } else { state.moves.len() });
            state.moves.iter().for_each(|&(_, child)| parents[child as usize].push(id));
            if !state.moves.is_empty() {
                state.plies = NEVER;
            } else if id != DRAWN {
                by_plies.resize(by_plies.len().max(state.plies as usize + 1), Vec::new());
                by_plies[state.plies as usize].push(id);
            }
        }
        let (mut tips, mut decided) = (by_plies.into_iter(), Vec::new());
        for plies in 1.. {
            if tips.len() == 0 && decided.is_empty() {
                break;
            }
            let children = std::mem::take(&mut decided).into_iter().chain(tips.next().unwrap_or_default());
            for &parent in children.flat_map(|child: StateId| &parents[child as usize]) {
                let needed = &mut moves_needed[parent as usize];
                if *needed == 1 {
                    self.states[parent as usize].plies = plies;
                    decided.push(parent);
                }
                *needed = needed.saturating_sub(1);
            }
        }
    }

    pub(super) fn decide(mut self, most_states: usize, poll: Poll) -> Result<Ruling, TableError> {
        let (mut round, mut oldest) = (0, ROOT as usize);
        let is_proved = loop {
            let expanded = self.expanded;
            self.follow_strategy(most_states, poll)?;
            if self.expanded == expanded {
                break true;
            }
            round += 1;
            let wanted = if round > GUIDED_ROUNDS { self.expanded + self.expanded / 4 } else { 0 };
            while self.expanded < wanted && oldest < self.states.len() && self.states.len() <= most_states {
                if self.states[oldest].is_in_doubt {
                    self.expand(oldest as StateId, poll)?;
                }
                oldest += 1;
            }
            self.solve_backwards();
            if self.state(ROOT).plies == NEVER || self.states.len() > most_states {
                break self.state(ROOT).plies == NEVER;
            }
        };
        self.ruling(is_proved)
    }

    fn ruling(&self, is_proved: bool) -> Result<Ruling, TableError> {
        let root = self.state(ROOT);
        if root.plies == NEVER {
            // The side that cannot be made to win may as well keep up the pressure.
            let pressing = self.player.best_reply(&root.position)?.map(|reply| reply.0);
            let first = if root.is_winners_turn { pressing } else { self.choice(ROOT).map(|choice| choice.0) };
            return Ok(Ruling { outcome: Outcome::Draw, is_proved, line: first.into_iter().collect() });
        }
        let (mut id, mut line) = (ROOT, Vec::new());
        while let Some((index, child)) = self.choice(id) {
            line.push(index);
            id = child;
        }
        line.extend(self.player.decisive_line(self.state(id).position, self.state(id).plies)?);
        Ok(Ruling { outcome: Outcome::after(root.plies), is_proved, line })
    }
}
