//! A game that is searched depth by depth as a [`Problem`], compiled once for each game and evaluation.

use std::sync::Arc;

use plygrid_game::{
    Depth, Evaluation, Game, Key, MAX_DEPTH, MoveIndex, MoveStyle, Notation, Score, Side, Trail, perft, spell,
};

use crate::alphabeta::{Scratch, Search};
use crate::census::Counter;
use crate::{
    Answer, Census, Child, Depths, Describe, History, Horizon, Host, Method, Problem, SearchError, Searcher,
    Selectivity, Table, Task, Tree, Work,
};

/// A game, an evaluation, a position and the positions before it.
pub struct Root<G: Game, E> {
    pub(crate) game: G,
    pub(crate) evaluation: E,
    pub(crate) state: G::State,
    pub(crate) selectivity: Option<Selectivity>,
    trail: Trail<G>,
    salt: Key,
}

impl<G: Game, E: Evaluation<G>> Root<G, E> {
    /// A root with no history. Problems with different `salt` share no table entries.
    pub fn new(game: G, evaluation: E, state: G::State, salt: u64) -> Self {
        let salt = Key::of_bytes(identity(&game, &evaluation).as_bytes()).with(salt);
        Root { game, evaluation, state, selectivity: None, trail: Trail::default(), salt }
    }

    /// The same root for a job that searches selectively, or with `None` exactly.
    pub fn with_selectivity(self, selectivity: Option<Selectivity>) -> Self {
        Root { selectivity, ..self }
    }

    /// Plays a legal move, and keeps the old root as history.
    pub fn play(&mut self, played: G::Move) {
        let next = self.game.play(&self.state, played);
        self.trail.enter(&self.game, &self.state, &next);
        self.state = next;
    }

    /// Plays a move given as text.
    pub fn play_text(&mut self, text: &str) -> Result<(), String>
    where
        G: Notation,
    {
        self.game.read_move(&self.state, text).map(|played| self.play(played))
    }

    /// What to add to a position's key, so that it also names the rules and the meaning of a leaf.
    pub(crate) fn salt(&self, horizon: Horizon) -> Key {
        let turn = self.game.turn(&self.state);
        match horizon {
            Horizon::Evaluate | Horizon::End { .. } => self.salt,
            Horizon::Selective => self.salt.with(self.selectivity.map_or(0, Selectivity::salt)),
            Horizon::Pessimistic => self.salt.with(1 + turn as u64),
            Horizon::Optimistic => self.salt.with(1 + turn.opponent() as u64),
        }
    }

    /// The state that `path` leads to. `trail` becomes its history.
    fn follow(&self, path: &[MoveIndex], trail: &mut Trail<G>) -> Result<G::State, SearchError> {
        trail.copy_from(&self.trail);
        let (mut state, mut moves) = (self.state.clone(), Vec::new());
        for &index in path {
            moves.clear();
            self.game.append_moves(&state, &mut moves);
            let next = self.game.play(&state, *moves.get(usize::from(index)).ok_or(SearchError::BadTask)?);
            trail.enter(&self.game, &state, &next);
            state = next;
        }
        Ok(state)
    }

    fn score_if_ended(&self, state: &G::State, trail: &Trail<G>, ply: usize) -> Option<Score> {
        if self.game.can_move(state) {
            trail.is_drawn(&self.game, state).then_some(0)
        } else {
            Some(self.game.score_when_stuck(state, ply))
        }
    }
}

fn identity<G: Game>(game: &G, evaluation: &impl Evaluation<G>) -> String {
    format!("{} eval={} exact", game.identity(), evaluation.identity())
}

impl<G: Notation, E: Evaluation<G>> Describe for Root<G, E> {
    fn diagram(&self) -> String {
        self.game.diagram(&self.state)
    }

    fn mover(&self) -> Side {
        self.game.turn(&self.state)
    }

    fn moves(&self, style: MoveStyle) -> Vec<String> {
        self.game.moves(&self.state).into_iter().map(|legal| self.game.write_move(&self.state, legal, style)).collect()
    }

    fn spell(&self, line: &[MoveIndex], style: MoveStyle) -> Vec<String> {
        spell(&self.game, &self.state, line, style)
    }

    fn census(&self, depth: Depth, method: Method) -> Option<Census> {
        let (history, census) = Default::default();
        Some(
            Counter { game: &self.game, evaluation: &self.evaluation, method, depth, history, census }.run(&self.state),
        )
    }

    fn perft(&self, depth: Depth) -> Result<u64, SearchError> {
        Ok(perft(&self.game, &self.state, depth))
    }

    fn ended(&self) -> Option<Score> {
        self.score_if_ended(&self.state, &self.trail, 0)
    }

    fn has_depths(&self) -> bool {
        true
    }
}

impl<G: Notation, E: Evaluation<G>> Problem for Root<G, E> {
    fn identity(&self) -> String {
        let exact = identity(&self.game, &self.evaluation);
        self.selectivity.map_or(exact.clone(), |selectivity| format!("{exact}, or {selectivity}"))
    }

    fn position(&self) -> String {
        self.game.write_position(&self.state)
    }

    fn description(&self) -> Option<&dyn Describe> {
        Some(self)
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Deepen(self)
    }
}

impl<G: Game, E: Evaluation<G>> Depths for Root<G, E> {
    fn may_be_drawn(&self, depth: Depth) -> bool {
        self.game.may_be_drawn(&self.state, depth)
    }

    fn is_selective(&self) -> bool {
        self.selectivity.is_some()
    }
}

impl<G: Game, E: Evaluation<G>> Tree for Root<G, E> {
    fn children(&self, path: &[MoveIndex], depth: Depth, horizon: Horizon) -> Result<Vec<Child>, SearchError> {
        let game = &self.game;
        let mut trail = Trail::default();
        let state = self.follow(path, &mut trail)?;
        let below = depth.checked_sub(1).ok_or(SearchError::BadTask)?;
        let describe = |legal| {
            let next = game.play(&state, legal);
            trail.enter(game, &state, &next);
            let position = game.key(&next).plus(self.salt(horizon));
            let child = Child {
                key: position.plus(trail.context(game, &next, below).unwrap_or_default()),
                position,
                depth: below,
                rank: 0,
                turn_changes: game.turn(&next) != game.turn(&state),
                ended: self.score_if_ended(&next, &trail, path.len() + 1),
            };
            trail.leave(game, &next);
            child
        };
        Ok(game.moves(&state).into_iter().map(describe).collect())
    }

    fn searcher(self: Arc<Self>, table: Arc<Table>) -> Box<dyn Searcher> {
        Box::new(RootSearcher { root: self, table, scratch: Scratch::default() })
    }
}

struct RootSearcher<G: Game, E> {
    root: Arc<Root<G, E>>,
    table: Arc<Table>,
    scratch: Scratch<G>,
}

impl<G: Game, E: Evaluation<G>> Searcher for RootSearcher<G, E> {
    fn run(&mut self, task: &Task, host: &mut dyn Host) -> Result<Answer, SearchError> {
        if !task.has_window() || task.path.len() + usize::from(task.depth) > usize::from(MAX_DEPTH) {
            return Err(SearchError::BadTask);
        }
        let state = self.root.follow(task.path, &mut self.scratch.trail)?;
        Search::run(&self.root, &self.table, &mut self.scratch, host, task, &state)
    }

    fn help(&mut self, host: &mut dyn Host) -> Result<(), SearchError> {
        let state = self.root.follow(&[], &mut self.scratch.trail)?;
        Search::run_as_mate(&self.root, &self.table, &mut self.scratch, host, state)
    }

    fn nodes(&self) -> u64 {
        self.scratch.nodes
    }

    fn swap_history(&mut self, history: &mut History) {
        std::mem::swap(&mut self.scratch.history, history);
    }
}
