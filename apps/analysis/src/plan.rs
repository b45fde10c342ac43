//! Cutting games into jobs. The cuts depend on the games and the limits, and never on the workers.

use std::ops::Range;

use plygrid_draughts::{Move, Position, Variant};
use plygrid_game::{Game as _, Key, MoveStyle, Notation, Side};
use plygrid_pdn::{Game, Item};
use plygrid_proto::{AnalysisRequest, JobSpec};
use plygrid_run::{Files, RunError};

/// A job of about this many nodes costs the coordinator next to nothing, and an interrupt loses little of it.
const NODES_PER_JOB: u64 = 16 << 20;
const NODES_PER_MICROSECOND: u64 = 5;
/// A small file is cut finer, so that it too can keep about this many threads busy.
const WANTED_JOBS: usize = 256;
const TABLE_BYTES_PER_NODE: u64 = 8;

/// Positions that follow one another in one game.
pub(super) struct Run {
    pub(super) game: usize,
    /// The game's place in its file, and the line on which it begins.
    pub(super) number: usize,
    pub(super) line: usize,
    /// The main line's positions come first, and then those of the [`variations`].
    pub(super) places: Range<usize>,
    pub(super) is_variation: bool,
}

/// A position of a line.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) position: Position,
    /// With its place among the game's items. There is none at the end, or before a new position is set up.
    pub(super) played: Option<(usize, Move)>,
}

/// The positions of the main line. A bad game has none.
pub(super) fn positions(game: &Game) -> Vec<Step> {
    let mut steps =
        Vec::from_iter(game.start.filter(|_| game.error.is_none()).map(|position| Step { position, played: None }));
    for (place, item, before) in game.main_line() {
        let Some(last) = steps.last_mut() else { break };
        let position = match *item {
            Item::Move(played) => {
                last.played = Some((place, played));
                game.rules().play(&before, played)
            }
            Item::Setup(position) => position,
            _ => continue,
        };
        steps.push(Step { position, played: None });
    }
    steps
}

/// A variation, without those inside it.
pub(super) struct Variation {
    /// From as far back as the draw rules could look.
    pub(super) steps: Vec<Step>,
    /// The place of the position after its first move. That and the later ones are searched.
    pub(super) first: usize,
}

impl Variation {
    pub(super) fn searched(&self) -> &[Step] {
        &self.steps[self.first..]
    }
}

/// Those that have a move, in the order in which they end. A new position in mid-line begins another.
pub(super) fn variations(game: &Game) -> Vec<Variation> {
    let Some(position) = game.start.filter(|_| game.error.is_none()) else { return Vec::new() };
    let from = |steps: Vec<Step>| Variation { first: steps.len(), steps };
    let (mut line, mut outer, mut ended) = (from(vec![Step { position, played: None }]), Vec::new(), Vec::new());
    for (place, item) in game.items.iter().enumerate() {
        let last = line.steps.len() - 1;
        match *item {
            Item::Move(played) => {
                line.steps[last].played = Some((place, played));
                line.steps.push(Step { position: game.rules().play(&line.steps[last].position, played), played: None });
            }
            Item::Open => {
                let before = &line.steps[..last.max(1)];
                let inner = from(before[origin(game, before)..].into());
                outer.push(std::mem::replace(&mut line, inner));
            }
            Item::Close => ended.extend(outer.pop().map(|resumed| std::mem::replace(&mut line, resumed))),
            Item::Setup(position) => {
                let before = std::mem::replace(&mut line, from(vec![Step { position, played: None }]));
                ended.extend((!outer.is_empty()).then_some(before));
            }
            _ => {}
        }
    }
    ended.retain(|variation| !variation.searched().is_empty());
    ended
}

/// Names the positions of a game's variations, and their order.
pub(super) fn digest_of(game: &Game, variations: &[Variation]) -> u32 {
    let steps = variations.iter().flat_map(|variation| &variation.steps);
    steps.fold(Key::default(), |key, step| key.with(game.rules().key(&step.position).low)).low as u32
}

/// What the results of a file's games depend on.
#[derive(Default)]
pub(super) struct Survey {
    digest: Key,
    /// How each variant is searched, in the order of their first games.
    searches: Vec<(Option<Variant>, String)>,
}

impl Survey {
    /// Takes a game with its positions, and checks that they can be searched so.
    pub(super) fn add(&mut self, game: &Game, steps: &[Step], search: &JobSpec, files: &Files) -> Result<(), RunError> {
        let rules = game.rules();
        let named = self.digest.with(Key::of_bytes(rules.variant().name().as_bytes()).low);
        self.digest = steps.iter().fold(named, |key, step| key.with(rules.key(&step.position).low));
        if game.error.is_none() && self.searches.iter().all(|(variant, _)| *variant != game.variant) {
            let start = JobSpec { position: game.position_text(&rules.start()), ..search.clone() };
            let identity = files.load(&start)?.identity();
            let engine = format!("engine {} {}", search.engine, search.draw_rules);
            self.searches.push((game.variant, if search.engine.is_empty() { identity } else { engine.trim().into() }));
        }
        Ok(())
    }

    /// Names the positions and their order. Tags and comments may change without spoiling a journal.
    pub(super) fn digest(&self) -> String {
        format!("{:016x}{:016x}", self.digest.high, self.digest.low)
    }

    /// Everything else, in words.
    pub(super) fn settings(&self, search: &JobSpec) -> String {
        settings(search, self.searches.iter().map(|(_, search)| search.clone()))
    }
}

/// A search's limits, and the identities of its rules and evaluations.
pub(super) fn settings(search: &JobSpec, identities: impl IntoIterator<Item = String>) -> String {
    let mut parts = Vec::from_iter(search.depth.map(|depth| format!("depth {depth}")));
    parts.extend(search.nodes.map(|nodes| format!("{nodes} nodes")));
    parts.extend(search.time_limit().map(|time| format!("{time:?}")));
    parts.extend(identities);
    parts.dedup();
    parts.join("; ")
}

/// About the nodes of each position.
fn expected_nodes(search: &JobSpec) -> u64 {
    let limits = [
        search.nodes,
        search.time_us.map(|time| time.saturating_mul(NODES_PER_MICROSECOND)),
        search.depth.map(|depth| 32 << depth.min(40)),
    ];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX).max(1)
}

/// The job for one thread that searches a position so, and those after some further moves.
pub(super) fn as_analysis(mut search: JobSpec, moves: String, most_table_bytes: u64) -> JobSpec {
    let table_bytes = expected_nodes(&search).saturating_mul(TABLE_BYTES_PER_NODE);
    let table_bytes = table_bytes.clamp(1 << 20, 1 << 30).min(most_table_bytes);
    let (depth, time_us, nodes) = (search.depth.take(), search.time_us.take(), search.nodes.take());
    JobSpec { analysis: Some(AnalysisRequest { moves, depth, time_us, nodes, table_bytes }), ..search }
}

/// The jobs of the game at `index` among those that are analysed.
pub(super) fn runs(
    index: usize,
    game: &Game,
    search: &JobSpec,
    most_table_bytes: u64,
    positions_in_all: usize,
) -> Vec<(Run, JobSpec)> {
    let length =
        ((NODES_PER_JOB / expected_nodes(search)) as usize).min((positions_in_all / WANTED_JOBS).clamp(4, 128));
    // An engine takes one position at a time.
    let length = if search.engine.is_empty() { length.max(1) } else { 1 };

    let (steps, variations) = (positions(game), variations(game));
    let main_lines = steps.split_inclusive(|step| step.played.is_none()).map(|line| (line, 0));
    let (mut runs, mut place) = (Vec::new(), 0);
    for (line, first) in main_lines.chain(variations.iter().map(|one| (&one.steps[..], one.first))) {
        let count = line.len() - first;
        let length = count.div_ceil(count.div_ceil(length));
        for start in (first..line.len()).step_by(length) {
            let (end, origin) = (line.len().min(start + length), origin(game, &line[..=start]));
            let (position, moves) = (game.position_text(&line[origin].position), spell(game, &line[origin..start]));
            let mut spec = JobSpec { position, moves, ..search.clone() };
            if search.engine.is_empty() {
                spec = as_analysis(spec, spell(game, &line[start..end - 1]), most_table_bytes);
            }
            let places = place..place + end - start;
            place = places.end;
            runs.push((
                Run { game: index, number: game.number, line: game.line, places, is_variation: first > 0 },
                spec,
            ));
        }
    }
    runs
}

/// How far back the draw rules could look from the last of these positions. No count runs until both sides have kings.
fn origin(game: &Game, steps: &[Step]) -> usize {
    /// Beyond every count, and well within the longest list of moves that a job takes.
    const MOST_PLIES: usize = 1000;
    let lacks_a_king = |step: &Step| {
        let pieces = game.rules().contents(&step.position);
        let has_king = |side| pieces.iter().flatten().any(|piece| piece.is_king && piece.side == side);
        !has_king(Side::First) || !has_king(Side::Second)
    };
    let earliest = steps.len().saturating_sub(MOST_PLIES);
    earliest + steps[earliest..].iter().rposition(lacks_a_king).unwrap_or(0)
}

fn spell(game: &Game, steps: &[Step]) -> String {
    let spell = |step: &Step| Some(game.rules().write_move(&step.position, step.played?.1, MoveStyle::Hub));
    Vec::from_iter(steps.iter().filter_map(spell)).join(" ")
}
