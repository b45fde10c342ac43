//! A game written in GDL as a [`Problem`].
//!
//! If two roles seem to take turns for a constant sum, it is searched by minimax, which a cluster can split. Any other
//! game has all its states enumerated by one worker, and is solved under the concept that fits what is found.
//!
//! A search may meet an odd state, which minimax cannot value, and whether it does depends on the workers. So it then
//! begins again, warily: once with every odd state lost for the mover, and once with each won. If those agree, that is
//! the answer, as it is of any search that meets none. If they differ, every search must meet one.

mod concepts;
mod graph;
mod matrix;
mod referee;
mod survey;
mod turns;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use plygrid_game::{Depth, Key, MoveIndex, MoveStyle, Score, Side};
use plygrid_gdl::{Machine, State};
use plygrid_memory::Idle;
use plygrid_search::{
    Answer, Calculate, Child, Describe, Finding, Horizon, Host, Problem, Query, Questions, SearchError, Searcher,
    Seats, Settled, Solution, Table, Task, Tree, Work,
};

use crate::search::{DEPTH, Solver, children};
use concepts::Outcome;
use referee::{Fault, Referee, Stage};
use turns::Turns;

/// The most joint moves in the position that is asked about.
const MAX_JOINT_MOVES: usize = 1 << 20;
/// A node's children are found on the scheduler's thread, which this holds for a fraction of a second.
const MOST_WORK_TO_EXPAND: usize = 30_000_000;

/// Rules, and a position that moves lead to.
#[derive(Clone)]
struct Outset {
    machine: Arc<Machine>,
    state: State,
    /// The moves from the initial state.
    played: Vec<String>,
}

/// How a job asks for a game to be solved, if minimax seems to apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Approach {
    /// By one search, which an odd state ends.
    #[default]
    Direct,
    /// By searches that go round odd states.
    Wary,
    /// By visiting every state.
    Enumeration,
}

/// The questions, by what an odd state is worth in them.
const ODD_IS_ERROR: u32 = 0;
const ODD_IS_LOST: u32 = 1;
const ODD_IS_WON: u32 = 2;

enum Method {
    /// The roles' goals add up to this.
    Minimax(Score),
    Enumeration(Arc<Calculate>),
}

/// A position of a game written in GDL.
pub struct GeneralGame {
    name: String,
    outset: Outset,
    stage: Stage,
    /// Of the rules' content.
    key: Key,
    salt: Key,
    approach: Approach,
    method: OnceLock<Method>,
    referee: Mutex<Referee>,
}

impl GeneralGame {
    /// The position after `moves` in the rules whose content has `key`. `name` only labels them.
    ///
    /// # Errors
    /// If a move is not legal, or the rules break down on the way. The text is for the user.
    pub fn new(
        name: &str,
        (machine, key): (Arc<Machine>, Key),
        moves: &str,
        approach: Approach,
        salt: u64,
    ) -> Result<GeneralGame, String> {
        let mut referee = Referee::new(&machine);
        let (state, played) = referee.play_text(moves)?;
        let stage = referee.stage(&state).map_err(|fault| fault.after(&played).to_string())?;
        if stage.count() > MAX_JOINT_MOVES {
            return Err(format!("the position has more than {MAX_JOINT_MOVES} joint moves"));
        }
        let salt = crate::puzzle::salt(salt).plus(key);
        let outset = Outset { machine, state, played };
        Ok(GeneralGame {
            name: name.into(),
            outset,
            stage,
            key,
            salt,
            approach,
            method: OnceLock::new(),
            referee: Mutex::new(referee),
        })
    }

    fn method(&self) -> &Method {
        self.method.get_or_init(|| {
            let outset = self.outset.clone();
            match survey::constant_sum(&mut self.referee.lock(), &outset) {
                Ok(Some(sum)) if self.approach != Approach::Enumeration => Method::Minimax(sum),
                Ok(_) => Method::Enumeration(Arc::new(move |host| concepts::solve(&outset, host))),
                Err(cause) => Method::Enumeration(Arc::new(move |_| Err(cause.clone()))),
            }
        })
    }

    fn turns(&self) -> Turns {
        let sum = if let Method::Minimax(sum) = self.method() { *sum } else { 0 };
        Turns::new(self.outset.clone(), sum, self.salt, self.approach)
    }

    /// The side that loses in an odd state, if that is no error.
    fn loser(&self, horizon: Horizon) -> Option<Side> {
        match horizon {
            Horizon::End { question: ODD_IS_LOST } => Some(self.mover()),
            Horizon::End { question: ODD_IS_WON } => Some(self.mover().opponent()),
            _ => None,
        }
    }
}

impl Outset {
    /// A line of joint moves as text, as far as it is legal.
    fn spell(&self, referee: &mut Referee, line: impl IntoIterator<Item = usize>) -> Vec<String> {
        let mut state = self.state.clone();
        let spell_and_play = |index| {
            let stage = referee.stage(&state).ok().filter(|stage| index < stage.count())?;
            state = referee.next(&state, &stage, index).ok()?;
            Some(referee.name(&stage, index))
        };
        line.into_iter().map_while(spell_and_play).collect()
    }

    /// A fault at the end of a line, with every move from the initial state.
    fn explain(&self, referee: &mut Referee, fault: Fault, line: impl IntoIterator<Item = usize>) -> SearchError {
        fault.after(&[self.played.clone(), self.spell(referee, line)].concat())
    }
}

impl Describe for GeneralGame {
    fn diagram(&self) -> String {
        self.referee.lock().diagram(&self.outset.state)
    }

    fn mover(&self) -> Side {
        turns::mover(&self.stage)
    }

    fn moves(&self, _: MoveStyle) -> Vec<String> {
        let referee = self.referee.lock();
        (0..self.stage.count()).map(|index| referee.name(&self.stage, index)).collect()
    }

    fn spell(&self, line: &[MoveIndex], _: MoveStyle) -> Vec<String> {
        self.outset.spell(&mut self.referee.lock(), line.iter().copied().map(usize::from))
    }

    fn seats(&self) -> Option<Seats> {
        let mut referee = self.referee.lock();
        let goals = (self.stage.count() == 0)
            .then(|| referee.goals(&self.outset.state).map_err(|fault| fault.after(&self.outset.played).to_string()));
        Some(Seats { roles: self.outset.machine.roles().to_vec(), moves: referee.names_by_role(&self.stage), goals })
    }

    fn ended(&self) -> Option<Score> {
        (self.stage.count() == 0).then_some(0)
    }

    fn perft(&self, depth: Depth) -> Result<u64, SearchError> {
        graph::perft(&self.outset, depth)
    }
}

impl Problem for GeneralGame {
    fn identity(&self) -> String {
        format!("gdl {:016x}{:016x} {}", self.key.high, self.key.low, crate::VERSION)
    }

    fn position(&self) -> String {
        let played = &self.outset.played;
        format!("gdl:{}{}{}", self.name, if played.is_empty() { "" } else { ";moves=" }, played.join(" "))
    }

    fn description(&self) -> Option<&dyn Describe> {
        Some(self)
    }

    fn work(self: Arc<Self>) -> Work {
        match self.method() {
            Method::Minimax(_) => Work::Solve(self),
            Method::Enumeration(calculate) => Work::Calculate(calculate.clone()),
        }
    }
}

impl Tree for GeneralGame {
    fn children(&self, path: &[MoveIndex], _: Depth, horizon: Horizon) -> Result<Vec<Child>, SearchError> {
        let mut turns = self.turns();
        turns.referee.reasoner.ration(MOST_WORK_TO_EXPAND);
        children(&mut turns, &self.loser(horizon), path)
            .map_err(|error| if turns.referee.reasoner.is_spent() { SearchError::TooSlowToSplit } else { error })
    }

    fn searcher(self: Arc<Self>, table: Arc<Table>) -> Box<dyn Searcher> {
        Box::new(GameSearcher { game: self, table, solver: Idle::default() })
    }
}

impl Questions for GeneralGame {
    fn next(&self, answers: &[Settled]) -> Option<Query> {
        let Method::Minimax(sum) = self.method() else { return None };
        let most = turns::greatest_lead(*sum);
        let is_wary = self.approach == Approach::Wary;
        let (question, alpha, beta) = match answers {
            [] if is_wary => (ODD_IS_LOST, -most, most),
            [] => (ODD_IS_ERROR, -most, most),
            [least] if is_wary && least.score < most => (ODD_IS_WON, least.score, least.score + 1),
            // This must fail, and its error says where.
            [least, other] if other.score > least.score => (ODD_IS_ERROR, -most, most),
            _ => return None,
        };
        Some(Query { depth: DEPTH, horizon: Horizon::End { question }, alpha, beta, guess: 0.clamp(alpha, beta) })
    }

    fn solution(&self, answers: &[Settled]) -> Solution {
        Solution { is_whole: self.next(answers).is_none(), ..Solution::default() }
    }

    fn name_moves(&self, _: &[MoveIndex], _: Horizon) -> Vec<Vec<Option<String>>> {
        vec![self.moves(MoveStyle::Standard).into_iter().map(Some).collect()]
    }

    fn report(&self, answers: &[Settled]) -> Option<Finding> {
        let (&Method::Minimax(sum), [Settled { score, best }, ..], None) = (self.method(), answers, self.next(answers))
        else {
            return Some(Finding::default());
        };
        let first = f64::from(sum + if turns::mover(&self.stage) == Side::First { *score } else { -score }) / 2.0;
        // When every move gets the least there is, none is singled out.
        let outcome =
            Outcome::pure("minimax", vec![first, f64::from(sum) - first], &self.stage, vec![best.unwrap_or(0).into()]);
        Some(outcome.finding(&self.referee.lock(), &self.stage, None))
    }
}

struct GameSearcher {
    game: Arc<GeneralGame>,
    table: Arc<Table>,
    solver: Idle<Solver<Turns>>,
}

impl Searcher for GameSearcher {
    fn run(&mut self, task: &Task, host: &mut dyn Host) -> Result<Answer, SearchError> {
        let fresh = || Solver::new(self.game.turns(), self.table.clone());
        self.solver.with(fresh, |solver| solver.search(&self.game.loser(task.horizon), task, host))
    }
}
