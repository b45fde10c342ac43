//! Joint moves, their names, and the ways in which rules can break down.

use std::sync::Arc;

use plygrid_game::Score;
use plygrid_gdl::{Machine, Move, Reasoner, State};
use plygrid_search::SearchError;

const DIAGRAM_WIDTH: usize = 60;

/// What is wrong in some state.
pub(super) enum Fault {
    Rules(String),
    /// The game is not one that minimax can solve.
    Unsuited(&'static str),
    Limit(String),
}

/// An overrun of the reasoner, or a shortage of memory.
impl<E: std::error::Error> From<E> for Fault {
    fn from(limit: E) -> Fault {
        Fault::Limit(limit.to_string())
    }
}

impl Fault {
    /// For the user, with the moves that reach the state.
    pub(super) fn after(self, moves: &[String]) -> SearchError {
        let place = if moves.is_empty() { "in the initial state".into() } else { format!("after {}", moves.join(" ")) };
        match self {
            Fault::Rules(cause) => SearchError::BadRules(format!("{cause} {place}")),
            Fault::Unsuited(cause) => SearchError::NeedsEnumeration(format!("{cause} {place}")),
            Fault::Limit(cause) => SearchError::Failed(format!("{cause}, {place}")),
        }
    }
}

/// Each role's legal moves in a state. A terminal state has none.
#[derive(Clone, Default)]
pub(super) struct Stage {
    moves: Vec<Move>,
    /// How many of them are each role's.
    pub(super) counts: Vec<usize>,
}

/// Each role's share of a joint move's index. The last role's move varies fastest.
pub(super) fn digits(counts: &[usize], mut index: usize) -> impl Iterator<Item = usize> {
    let mut span = counts.iter().fold(1usize, |all, &count| all.saturating_mul(count));
    counts.iter().map(move |&count| {
        span /= count;
        let digit = index / span;
        index %= span;
        digit
    })
}

/// The roles that have more than one move.
pub(super) fn choosers(counts: &[usize]) -> impl Iterator<Item = usize> {
    (0..counts.len()).filter(|&role| counts[role] > 1)
}

impl Stage {
    /// The number of joint moves.
    pub(super) fn count(&self) -> usize {
        self.counts.iter().copied().reduce(usize::saturating_mul).unwrap_or(0)
    }

    /// An interpreted move points to about twice its own size.
    pub(super) fn heap_bytes(&self) -> usize {
        3 * size_of::<Move>() * self.moves.capacity()
    }

    fn by_role(&self) -> impl Iterator<Item = &[Move]> {
        self.counts.iter().scan(&self.moves[..], |rest, &count| rest.split_off(..count))
    }

    fn joint(&self, index: usize) -> impl Iterator<Item = &Move> {
        self.by_role().zip(digits(&self.counts, index)).map(|(moves, digit)| &moves[digit])
    }
}

pub(super) struct Referee {
    machine: Arc<Machine>,
    pub(super) reasoner: Reasoner,
    joint: Vec<Move>,
}

impl Referee {
    pub(super) fn new(machine: &Arc<Machine>) -> Referee {
        Referee { machine: machine.clone(), reasoner: machine.reasoner(), joint: Vec::new() }
    }

    pub(super) fn roles(&self) -> &[String] {
        self.machine.roles()
    }

    pub(super) fn stage(&mut self, state: &State) -> Result<Stage, Fault> {
        let mut stage = Stage::default();
        self.fill(state, &mut stage).map(|()| stage)
    }

    /// The same, in memory that is already there.
    pub(super) fn fill(&mut self, state: &State, Stage { moves, counts }: &mut Stage) -> Result<(), Fault> {
        moves.clear();
        counts.clear();
        if self.reasoner.is_terminal(state)? {
            return Ok(());
        }
        for (role, name) in self.machine.roles().iter().enumerate() {
            let before = moves.len();
            self.reasoner.legal(state, role, moves)?;
            if moves.len() == before {
                return Err(Fault::Rules(format!("{name} has no legal move, though the game is not over,")));
            }
            counts.push(moves.len() - before);
        }
        Ok(())
    }

    pub(super) fn next(&mut self, state: &State, stage: &Stage, index: usize) -> Result<State, Fault> {
        self.joint.clear();
        self.joint.extend(stage.joint(index).cloned());
        Ok(self.reasoner.next(state, &self.joint)?)
    }

    /// Each role's goal in a terminal state.
    pub(super) fn goals(&mut self, state: &State) -> Result<Vec<Score>, Fault> {
        let goal = |(role, name)| match self.reasoner.goals(state, role)?[..] {
            [goal] => Ok(goal),
            [] => Err(Fault::Rules(format!("{name} has no goal when the game ends"))),
            ref several => Err(Fault::Rules(format!("{name} has several goals, {several:?}, when the game ends"))),
        };
        self.machine.roles().iter().enumerate().map(goal).collect()
    }

    pub(super) fn names_by_role(&self, stage: &Stage) -> Vec<Vec<String>> {
        stage.by_role().map(|moves| moves.iter().map(|legal| self.reasoner.write_move(legal)).collect()).collect()
    }

    /// The move of the one role that has a choice, or else every role's, in square brackets.
    pub(super) fn name(&self, stage: &Stage, index: usize) -> String {
        let mut names = Vec::from_iter(stage.joint(index).map(|legal| self.reasoner.write_move(legal)));
        match Vec::from_iter(choosers(&stage.counts))[..] {
            [role] => names.swap_remove(role),
            _ if names.len() == 1 => names.swap_remove(0),
            _ => format!("[{}]", names.join(" ")),
        }
    }

    pub(super) fn diagram(&self, state: &State) -> String {
        let mut lines = Vec::<String>::new();
        for fact in self.reasoner.write_state(state) {
            match lines.last_mut() {
                Some(line) if line.len() + fact.len() < DIAGRAM_WIDTH => *line += &format!(" {fact}"),
                _ => lines.push(fact),
            }
        }
        format!("{}\n", if lines.is_empty() { "nothing is true".into() } else { lines.join("\n") })
    }

    /// The state that a list of moves leads to from the initial one, and their proper names.
    pub(super) fn play_text(&mut self, text: &str) -> Result<(State, Vec<String>), String> {
        let (mut state, mut played) = (self.reasoner.initial().map_err(|overrun| overrun.to_string())?, Vec::new());
        for text in terms(text) {
            let stage = self.stage(&state).map_err(|fault| fault.after(&played).to_string())?;
            let index = self.read(&stage, &text).map_err(|cause| {
                let start = String::from_iter(text.chars().take(80));
                format!("cannot play move {}, {start:?}: {cause}", played.len() + 1)
            })?;
            played.push(self.name(&stage, index));
            state = self.next(&state, &stage, index).map_err(|fault| fault.after(&played).to_string())?;
        }
        Ok((state, played))
    }

    fn read(&self, stage: &Stage, text: &str) -> Result<usize, String> {
        let legal = self.names_by_role(stage);
        if legal.is_empty() {
            return Err("the game is over".into());
        }
        let listed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).map(terms);
        let wanted = match (listed, &Vec::from_iter(choosers(&stage.counts))[..]) {
            (Some(moves), _) if moves.len() == legal.len() => moves,
            (None, &[role]) => {
                (0..legal.len()).map(|other| if other == role { text } else { &legal[other][0] }.to_owned()).collect()
            }
            (None, []) if legal.iter().any(|moves| is_named(&moves[0], text)) => return Ok(0),
            _ => return Err(format!("give each role's move, as in {}", self.name(stage, 0))),
        };
        legal.iter().zip(wanted).zip(self.roles()).try_fold(0usize, |index, ((moves, wanted), role)| {
            let some = || moves[..moves.len().min(6)].join(" ");
            let exact = moves.iter().position(|name| *name == wanted);
            let place = exact.or_else(|| moves.iter().position(|name| is_named(name, &wanted)));
            let place =
                place.ok_or_else(|| format!("it is not among {role}'s {} moves, such as {}", moves.len(), some()))?;
            let index = index.checked_mul(moves.len()).and_then(|index| index.checked_add(place));
            index.ok_or_else(|| "there are too many joint moves".into())
        })
    }
}

/// Whether two texts differ only in letter case and spacing.
fn is_named(name: &str, text: &str) -> bool {
    let tokens = |text: &str| {
        Vec::from_iter(text.to_lowercase().replace('(', " ( ").replace(')', " ) ").split_whitespace().map(String::from))
    };
    tokens(name) == tokens(text)
}

/// Splits a text at the spaces and commas that are outside all brackets.
fn terms(text: &str) -> Vec<String> {
    let (mut terms, mut depth, mut is_open) = (Vec::<String>::new(), 0usize, false);
    for symbol in text.chars() {
        if depth == 0 && (symbol.is_whitespace() || symbol == ',' || symbol == '\u{feff}') {
            is_open = false;
            continue;
        }
        match terms.last_mut().filter(|_| is_open) {
            Some(term) => term.push(symbol),
            None => terms.push(symbol.into()),
        }
        let closes = matches!(symbol, ')' | ']');
        depth = (depth + usize::from(matches!(symbol, '(' | '['))).saturating_sub(closes.into());
        is_open = depth > 0 || !closes;
    }
    terms
}
