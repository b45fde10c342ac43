//! The shape of the game tree, and what each refinement of the search saves.

use plygrid_game::Depth;
use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use plygrid_run::{Interrupt, RunError};
use plygrid_search::Method;
use serde::Serialize;

use crate::solve_alone;

const TABLE_BYTES: u64 = 16 << 20;

/// Totals over the positions.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TreeShape {
    /// The nominal depth.
    pub depth: Depth,
    /// How many positions were searched.
    pub positions: usize,
    /// The mean number of legal moves in the full tree.
    pub branching_factor: f64,
    /// That of the real search: the factor per ply that would give its node count.
    pub effective_branching_factor: f64,
    /// The full tree's nodes at the nominal depth. Each position's count has been checked against perft.
    pub leaves: u64,
    /// From minimax to the real search, each adding to the one before.
    pub methods: Vec<MethodCount>,
}

/// One method's cost.
#[derive(Clone, Debug, Serialize)]
pub struct MethodCount {
    /// `minimax`, `alpha-beta`, `ordering` or `table`.
    pub method: &'static str,
    /// Captures past the nominal depth included.
    pub nodes: u64,
    /// The share of the previous method's nodes that this one saves.
    pub saves: f64,
    /// The factor per ply that would give the mean node count.
    pub effective_branching_factor: f64,
}

/// Searches each position four ways, which must agree on its value. `progress` is called after each position.
pub fn measure(
    positions: &[String],
    eval: &str,
    depth: Depth,
    interrupt: &Interrupt,
    progress: impl Fn(),
) -> Result<TreeShape, RunError> {
    let (mut nodes, mut leaves, mut interior, mut moves) = ([0; 4], 0, 0, 0);
    for position in positions {
        let (position, eval, draw_rules) = (position.clone(), eval.into(), "none".into());
        let spec = JobSpec { position, eval, draw_rules, depth: Some(depth.into()), exact: true, ..JobSpec::default() };
        let problem = plygrid_run::Files::default().with_rules(spec.clone())?.load()?;
        let census = |method| {
            let no_depths = || format!("{} is solved to its end, so it has no tree of a given depth", spec.position);
            problem.census(depth, method).ok_or_else(|| RunError::BadInput(no_depths()))
        };
        let plain = [census(Method::Minimax)?, census(Method::AlphaBeta)?, census(Method::Ordered)?];
        let _claim = plygrid_memory::Claim::holding(TABLE_BYTES as usize).map_err(RunError::failed)?;
        let (found, real) = solve_alone(&spec, TABLE_BYTES, interrupt)?;
        if problem.perft(depth) != Ok(plain[0].leaves) || plain.iter().any(|census| census.score != found.score) {
            return Err(RunError::Failed(format!(
                "the methods disagree on {}: {plain:?} and {}",
                spec.position, found.score
            )));
        }
        let counts = plain.iter().map(|census| census.nodes).chain([real.nodes]);
        nodes.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        (leaves, interior, moves) = (leaves + plain[0].leaves, interior + plain[0].interior, moves + plain[0].moves);
        progress();
    }
    let per_ply = |nodes: u64| (nodes as f64 / positions.len() as f64).powf(1.0 / f64::from(depth));
    let count = |(place, method): (usize, _)| MethodCount {
        method,
        nodes: nodes[place],
        saves: 1.0 - nodes[place] as f64 / nodes[place.saturating_sub(1)] as f64,
        effective_branching_factor: per_ply(nodes[place]),
    };
    Ok(TreeShape {
        depth,
        positions: positions.len(),
        branching_factor: moves as f64 / interior as f64,
        effective_branching_factor: per_ply(nodes[3]),
        leaves,
        methods: ["minimax", "alpha-beta", "ordering", "table"].into_iter().enumerate().map(count).collect(),
    })
}
