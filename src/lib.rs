//! A distributed game-tree search cluster for draughts and combinatorial games.
//!
//! [`solve`] runs a [`JobSpec`] on one thread, on a cluster in this process, or on one elsewhere. An exact value is the
//! same on each.
//!
//! ```
//! use plygrid::{JobSpec, Outcome, Target};
//!
//! let spec = JobSpec { position: "draughts:W:W31,33,37:B19,26".into(), ..JobSpec::default() };
//! for target in [Target::Sequential, Target::Embedded(2)] {
//!     let found = plygrid::solve(spec.clone(), &target)?.evaluation.unwrap_or_default();
//!     assert_eq!((found.result(), found.plies, &*found.pv[0]), (Outcome::Win, Some(3), "33-29"));
//! }
//! # Ok::<(), plygrid::Error>(())
//! ```
//!
//! A [`Sweep`] measures speedup against workers and latency, and writes a report. It can also vary threads, racks
//! and bandwidths.
//!
//! ```
//! use plygrid::{Interrupt, Sweep};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let sweep = Sweep { workers: vec![4], ..Sweep::simulated(vec!["draughts:start".into()], 12) };
//! let summary = sweep.run(folder.path(), true, &Interrupt::default(), |_| ())?;
//! assert!(summary.runs.iter().any(|run| run.workers == 4 && run.speedup > 1.0));
//! # Ok::<(), plygrid::Error>(())
//! ```
//!
//! A program that calls [`register_game`], [`register_ruleset`] or [`register_scheduler`] and then [`main`] has the
//! whole command line, cluster, dashboard and lab for what it adds. `docs/library.md` in the repository shows how.

mod access;
mod cli;
mod commands;
mod conditions;
mod engines;
mod failure;
mod files;
mod memory;
mod options;
mod output;
mod process;
mod progress;
mod report;
mod searching;
mod settings;
mod target;

pub use cli::main;
pub use plygrid_catalog::{register_game, register_ruleset};
pub use plygrid_lab::speedup::{Mode, Results, Study, Sweep};
pub use plygrid_proto::{Credentials, Job, JobSpec, Outcome};
pub use plygrid_run::{Interrupt, RunError as Error, Target, register_scheduler};
pub use plygrid_search::SetupError;

/// Runs a job to its end, and blocks this thread meanwhile. Do not call it from async code.
///
/// # Errors
/// If the job is wrongly stated or fails, or no coordinator answers.
pub fn solve(spec: JobSpec, target: &Target) -> Result<Job, Error> {
    plygrid_run::solve(spec, target, &files::FileOptions::default().open(None))
}

/// The types of the fields of a [`JobSpec`], a [`Job`] and [`Credentials`].
pub mod job {
    pub use plygrid_proto::job_spec::Calculation;
    pub use plygrid_proto::{
        AchievedLatency, AnalysisRequest, Cause, Contestant, Evaluation, FinishedDepth, GamesRequest, JobState,
        Latency, MoveNotation, OctalRequest, OracleRequest, Player, Prospect, Scheduler, SelfPlayRequest, Simulation,
        Solution, Statistics, StoreMode, StoreStatistics, TableRequest, Token, TracedTask, Traffic, ValueRequest,
        WorkerShare,
    };
}

/// The types of the fields of a [`Sweep`] and its [`Results`].
pub mod lab {
    pub use plygrid_lab::sim::{Layout, Profile};
    pub use plygrid_lab::speedup::{Curve, Machine, Run, Sequential, SweepProgress, Worker};
}

/// What [`register_game`] needs: rules, notation and an evaluation.
pub mod game {
    pub use plygrid_game::{Bounds, Depth, Evaluation, Game, Key, MoveIndex, MoveStyle, Notation, Score, Side, score};
}

/// What [`register_ruleset`] needs, and the boards that the built-in games use.
pub mod ruleset {
    pub use plygrid_rulesets::{
        Appraisal, Cells, Direction, Dyadic, Fault, Floor, Kind, LEFT, Law, RIGHT, Ruleset, Sign, Simple, Switch, each,
        regions,
    };

    /// Three sets of cells and a spare word.
    pub type Position = plygrid_rulesets::Position<Cells>;
    /// An option, with how soon to try it.
    pub type Candidate = plygrid_rulesets::Candidate<Cells>;
    /// A part of a position that no move elsewhere can affect.
    pub type Component = plygrid_rulesets::Component<Cells>;
    /// A text as its rules and its positions.
    pub type Reading = plygrid_rulesets::Reading<Cells>;
    /// A rectangular board.
    pub type Grid = plygrid_rulesets::Grid<Cells>;
    /// A board of named vertices.
    pub type Graph = plygrid_rulesets::Graph<Cells>;
}

/// What [`register_scheduler`] needs.
pub mod policy {
    pub use plygrid_coordinator::policy::*;
    pub use plygrid_coordinator::{JobError, TaskId, WorkerId};
    pub use plygrid_search::{Child, Entry, Frame, Horizon, Problem, Query, Table};
}

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
