//! What a job of draughts consists of: the endgame tables that it needs, and a composition's first searches.

use std::ops::RangeInclusive;

use plygrid_files::Shelf;
use plygrid_proto::{JobSpec, Step};
use plygrid_tables::{MAX_PIECES, MAX_PIECES_IN_PARTS, QUICK_PIECES, Slice};

use crate::UseTables;

/// Fewer are for the endgame tables, and more are beyond a proof.
const COMPOSITION_PIECES: RangeInclusive<u32> = 6..=16;
/// The first search finds a short win or a draw.
const EXACT_NODES: u64 = 5_000_000;
/// The second finds a long win, and proves it.
const SELECTIVE_NODES: u64 = 100_000_000;

/// The root's material, if the job is our own search of draughts, and may use tables.
fn root(spec: &JobSpec) -> Option<Slice> {
    if spec.games.is_none() && spec.engine.is_empty() && spec.audit == 0.0 { spec.slice() } else { None }
}

fn is_composition(spec: &JobSpec, root: Slice) -> bool {
    !spec.has_limit() && !spec.trace && spec.analysis.is_none() && COMPOSITION_PIECES.contains(&root.pieces())
}

/// The most pieces in the tables that a job is worth building, or sending to its cluster.
pub(crate) fn wanted_pieces(spec: &JobSpec) -> Option<u32> {
    let is_worth_tables = |root: Slice| root.pieces() <= QUICK_PIECES || is_composition(spec, root);
    spec.tables.or_else(|| root(spec).is_some_and(is_worth_tables).then_some(QUICK_PIECES))
}

pub(crate) fn step(spec: &JobSpec, earlier_searches: u32, own: &Shelf) -> Step {
    if let Some(table) = spec.table_to_build() {
        // A table serves every client, so it rests on none of their files.
        return building(table.needs(), own, Step::only(spec.clone()));
    }
    let Some(root) = root(spec) else { return Step::only(JobSpec { tables: Some(0), ..spec.clone() }) };
    let (search, is_last) = match earlier_searches {
        _ if spec.lines > 0 => (spec.clone(), true),
        0 if is_composition(spec, root) => {
            let search = JobSpec { exact: true, nodes: Some(EXACT_NODES), tables: Some(0), ..spec.clone() };
            return Step { is_last: false, ..Step::only(search) };
        }
        1 if is_composition(spec, root) => (JobSpec { nodes: Some(SELECTIVE_NODES), ..spec.clone() }, false),
        _ => (spec.clone(), true),
    };
    // A search from further away would open gigabytes of six-piece tables.
    let usual = if root.pieces() == MAX_PIECES_IN_PARTS { MAX_PIECES_IN_PARTS } else { MAX_PIECES };
    let most = spec.tables.unwrap_or(usual);
    let shelf = own.with_digests(spec.file_digests.clone());
    let mut step = Step { is_last, ..Step::only(search.with_tables(most, &shelf)) };
    if root.pieces() <= most && step.search.tables() < root.pieces() && spec.analysis.is_none() {
        step.advice = advice(root);
    }
    match wanted_pieces(spec) {
        Some(pieces) if spec.time_us.is_none() => building(root.reachable(pieces), &shelf, step),
        _ => step,
    }
}

fn building(mut tables: Vec<Slice>, shelf: &Shelf, step: Step) -> Step {
    tables.retain(|table| !shelf.has(&table.file()));
    let activity = format!("building the endgame tables that are missing: {}", tables.len());
    Step { builds: tables.into_iter().map(JobSpec::building).collect(), activity, ..step }
}

fn advice(root: Slice) -> String {
    let extent = match root.pieces() {
        MAX_PIECES_IN_PARTS => format!("--balance {}", root.balance()),
        pieces => format!("--pieces {}", pieces.max(2)),
    };
    let command = format!("plygrid tables build --variant {} {extent}", root.variant().name());
    format!("endgame tables that are not built would settle this; `{command}` makes them")
}
