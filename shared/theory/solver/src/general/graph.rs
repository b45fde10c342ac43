//! Every state that a position leads to, nearest first.

use foldhash::HashMap;
use foldhash::fast::FixedState;
use indexmap::IndexSet;
use plygrid_game::{Depth, Score};
use plygrid_gdl::State;
use plygrid_memory::{Claim, DOUBLING};
use plygrid_search::{Host, SearchError, Tally};

use super::Outset;
use super::referee::{Fault, Referee, Stage};
use super::turns::GOALS;

/// Together these take about 2 GiB.
const MOST_STATES: usize = 10_000_000;
const MOST_EDGES: usize = 200_000_000;
/// A state's place in the index, in the graph, and in the passes that are made over that.
const BYTES_PER_STATE: usize = 128;
/// Joint moves between two calls to the host.
const POLL_EVERY: u64 = 1024;
/// Perft merges equal states while a level has fewer than this, and fits in memory.
const WIDEST_LEVEL: usize = 1 << 20;

/// States are numbered from 0, the position itself.
#[derive(Default)]
pub(super) struct Graph {
    roles: usize,
    /// For each state, one number for each role: its count of moves, or its goal if the state is terminal.
    figures: Vec<Score>,
    /// The state after each joint move, and where each state's joint moves begin.
    edges: Vec<u32>,
    starts: Vec<u32>,
    /// The state from which each was first reached.
    parents: Vec<u32>,
    /// False if a puzzle's best goal was found before every state was.
    pub(super) is_whole: bool,
    claim: Claim,
}

impl Graph {
    pub(super) fn explore(outset: &Outset, referee: &mut Referee, host: &mut dyn Host) -> Result<Graph, SearchError> {
        let mut graph = Graph { roles: referee.roles().len(), starts: vec![0], parents: vec![0], ..Graph::default() };
        let mut states = IndexSet::<State, FixedState>::from_iter([outset.state.clone()]);
        let mut stage = Stage::default();
        let mut work = Tally::default();
        let mut bytes = 0;
        while let Some(state) = states.get_index(graph.len()).cloned() {
            let number = graph.len();
            let expanded = referee.fill(&state, &mut stage).and_then(|()| {
                if stage.count() == 0 {
                    graph.figures.extend(referee.goals(&state)?);
                }
                graph.figures.extend(stage.counts.iter().map(|&count| count as Score));
                (0..stage.count()).try_for_each(|index| {
                    let (child, is_new) = states.insert_full(referee.next(&state, &stage, index)?);
                    graph.edges.push(child as u32);
                    graph.parents.extend(is_new.then_some(number as u32));
                    let state_bytes = || BYTES_PER_STATE + graph.roles * size_of::<Score>() + states[child].heap_bytes();
                    bytes += size_of::<u32>() + if is_new { state_bytes() } else { 0 };
                    graph.claim.cover(bytes)?;
                    let is_too_large = states.len() > MOST_STATES || graph.edges.len() > MOST_EDGES;
                    let limit = || format!("the game has more than {MOST_STATES} states or {MOST_EDGES} joint moves, the limit for its kind");
                    if is_too_large { Err(Fault::Limit(limit())) } else { Ok(()) }
                })
            });
            expanded.map_err(|fault| outset.explain(referee, fault, graph.line_to(number)))?;
            graph.starts.push(graph.edges.len() as u32);
            work.nodes += 1 + stage.count() as u64;
            let is_best = graph.goals(number).is_some_and(|goals| goals == [*GOALS.end()]);
            if (work.nodes >= POLL_EVERY || is_best || graph.len() == states.len())
                && host.poll(std::mem::take(&mut work)).stop
            {
                return Err(SearchError::Stopped);
            }
            if is_best {
                break;
            }
        }
        Ok(Graph { is_whole: graph.len() == states.len(), ..graph })
    }

    /// The states whose moves are known.
    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// By joint move. Unless the graph is whole, some lie beyond [`Graph::len`].
    pub(super) fn children(&self, state: usize) -> &[u32] {
        &self.edges[self.starts[state] as usize..self.starts[state + 1] as usize]
    }

    fn figures(&self, state: usize) -> &[Score] {
        &self.figures[state * self.roles..][..self.roles]
    }

    /// By role, if the state is terminal.
    pub(super) fn goals(&self, state: usize) -> Option<&[Score]> {
        self.children(state).is_empty().then(|| self.figures(state))
    }

    /// Each role's number of moves in a state that is not terminal.
    pub(super) fn counts(&self, state: usize) -> Vec<usize> {
        self.figures(state).iter().map(|&count| count as usize).collect()
    }

    fn move_between(&self, parent: usize, child: usize) -> usize {
        self.children(parent).iter().position(|&other| other as usize == child).unwrap_or(0)
    }

    /// A shortest line of joint moves to a state.
    pub(super) fn line_to(&self, state: usize) -> Vec<usize> {
        let parent = |&state: &usize| (state > 0).then(|| self.parents[state] as usize);
        let way = Vec::from_iter(std::iter::successors(Some(state), parent));
        way.windows(2).rev().map(|pair| self.move_between(pair[1], pair[0])).collect()
    }

    /// The states, each after all that it leads to.
    ///
    /// # Errors
    /// A line of joint moves whose last returns to a state that it has passed through.
    pub(super) fn backwards(&self) -> Result<Vec<u32>, Vec<usize>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Mark {
            Unseen,
            Open,
            Done,
        }
        let (mut marks, mut order, mut stack) = (vec![Mark::Unseen; self.len()], Vec::new(), vec![(0, 0)]);
        marks[0] = Mark::Open;
        while let Some((state, tried)) = stack.last_mut() {
            let Some(&child) = self.children(*state).get(*tried) else {
                marks[*state] = Mark::Done;
                order.extend(stack.pop().map(|(state, _)| state as u32));
                continue;
            };
            *tried += 1;
            match marks.get_mut(child as usize) {
                Some(Mark::Open) => return Err(stack.iter().map(|&(_, tried)| tried - 1).collect()),
                Some(mark @ Mark::Unseen) => {
                    *mark = Mark::Open;
                    stack.push((child as usize, 0));
                }
                Some(Mark::Done) | None => {}
            }
        }
        Ok(order)
    }
}

/// A state, one line that reaches it, and how many do.
type Level = HashMap<State, (Vec<usize>, u64)>;

/// The number of sequences of exactly `depth` joint moves.
pub(super) fn perft(outset: &Outset, depth: Depth) -> Result<u64, SearchError> {
    let mut referee = Referee::new(&outset.machine);
    let level = Level::from_iter([(outset.state.clone(), (Vec::new(), 1))]);
    let counted = if depth == 0 { Ok(1) } else { count(&mut referee, level, depth) };
    counted.map_err(|(fault, line)| outset.explain(&mut referee, fault, line))
}

fn count(referee: &mut Referee, level: Level, depth: Depth) -> Result<u64, (Fault, Vec<usize>)> {
    let (mut below, mut total) = (Level::default(), 0u64);
    let too_many = || (Fault::Limit("the count passes 2^64".into()), Vec::new());
    let (mut level, mut bytes, mut claim) = (level.into_iter().peekable(), 0, Claim::for_cache());
    while let Some((state, (line, paths))) = level.next() {
        let stage = referee.stage(&state).map_err(|fault| (fault, line.clone()))?;
        let mut more = if depth == 1 { paths.checked_mul(stage.count() as u64).ok_or_else(too_many)? } else { 0 };
        for index in 0..if depth == 1 { 0 } else { stage.count() } {
            let child = referee.next(&state, &stage, index).map_err(|fault| (fault, line.clone()))?;
            let (_, reaching) = below.entry(child).or_insert_with_key(|child| {
                bytes += DOUBLING * BYTES_PER_STATE + child.heap_bytes() + size_of_val(&line[..]);
                ([&line[..], &[index]].concat(), 0)
            });
            *reaching = reaching.checked_add(paths).ok_or_else(too_many)?;
        }
        // The deeper levels need room too.
        let is_full = below.len() >= WIDEST_LEVEL || bytes > plygrid_memory::room() / 4 || !claim.try_cover(bytes);
        if !below.is_empty() && (is_full || level.peek().is_none()) {
            more = count(referee, std::mem::take(&mut below), depth - 1)?;
            (bytes, claim) = (0, Claim::for_cache());
        }
        total = total.checked_add(more).ok_or_else(too_many)?;
    }
    Ok(total)
}
