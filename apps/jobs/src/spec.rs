//! A job's specification, in the terms of the games.

use std::sync::Arc;
use std::time::Duration;

use plygrid_catalog::{Calculation, Setup, TableUse};
use plygrid_play::Board;
use plygrid_proto::{Games, JobSpec, LemmaRequest, MoveNotation, SelfPlayRequest, ValueRequest, job_spec};
use plygrid_protocols::Limits;
use plygrid_search::{Problem, SetupError};

use crate::Catalog;

const ROUGH_MOVES: u32 = 30;
const ROUGH_TIME: Duration = Duration::from_secs(1);

/// What a [`JobSpec`] means to the catalog's games.
pub trait Load {
    /// Checks every field, and builds the problem. A job that needs files is for a [`Catalog`] that has them.
    fn load(&self) -> Result<Arc<dyn Problem>, SetupError>;

    /// The same for a position whose moves are to be listed.
    fn load_with_moves(&self) -> Result<Arc<dyn Problem>, SetupError>;

    /// The fields that state the problem.
    fn setup(&self) -> Setup<'_>;

    /// The position after the moves, if it is one of draughts.
    fn board(&self) -> Result<Board, SetupError>;

    /// The limits, as a player takes them.
    fn limits(&self) -> Limits;

    /// The search for a move, with these settings. Its player keeps the time. The rough limit here makes the search
    /// selective, and bounds an answer from endgame tables, which cannot be cut short.
    fn for_move(&self, board: &Board, limits: &Limits) -> JobSpec;
}

impl Load for JobSpec {
    fn load(&self) -> Result<Arc<dyn Problem>, SetupError> {
        Catalog::default().load(self)
    }

    fn load_with_moves(&self) -> Result<Arc<dyn Problem>, SetupError> {
        let problem = self.load()?;
        let cause = "the position has too many moves to list; `plygrid solve` takes it";
        SetupError::unless(problem.description().is_some(), "position", cause).map(|()| problem)
    }

    fn setup(&self) -> Setup<'_> {
        let JobSpec { position, moves, eval, draw_rules, .. } = self;
        let first = self.first.map(|_| self.first().into());
        let calculation = self.calculation.as_ref().map(|calculation| match calculation {
            job_spec::Calculation::Value(ValueRequest { compared_with, thermograph, memory_bytes }) => {
                Calculation::Value { compared_with, thermograph: *thermograph, memory_bytes: *memory_bytes }
            }
            &job_spec::Calculation::SelfPlay(SelfPlayRequest { seed, games, nodes }) => {
                Calculation::SelfPlay { seed, games, nodes }
            }
            job_spec::Calculation::Octal(octal) => Calculation::Octal { heaps: octal.heaps },
            job_spec::Calculation::Table(_) => Calculation::Table,
            &job_spec::Calculation::Lemmas(LemmaRequest { ref head, ref open, most_lemmas, proof_salt }) => {
                Calculation::Lemmas { head, open, most_lemmas, proof_salt }
            }
            job_spec::Calculation::Check(check) => {
                Calculation::Check { files: &check.files, share: (check.share, check.shares) }
            }
            job_spec::Calculation::Oracle(oracle) => {
                Calculation::Oracle { counters: oracle.counters, share: (oracle.share, oracle.shares) }
            }
        });
        let is_exact = self.exact || self.audit > 0.0;
        Setup {
            position,
            moves,
            eval,
            draw_rules,
            first,
            calculation,
            rules: &self.rules,
            approach: match (self.enumerate, self.wary) {
                (true, _) => plygrid_catalog::Approach::Enumeration,
                (_, true) => plygrid_catalog::Approach::Wary,
                _ => plygrid_catalog::Approach::Direct,
            },
            misere: self.misere,
            all_moves: self.all_moves,
            salt: self.salt,
            tables: TableUse { pieces: if is_exact { 0 } else { self.tables() }, time_limit: self.time_limit() },
            selective: self.has_limit() && !is_exact,
            without: &self.without,
            margins: Some(&self.margins),
            weights: &self.weights,
            shelf: None,
        }
    }

    fn board(&self) -> Result<Board, SetupError> {
        let mut board =
            Board::read(Default::default(), &self.position).map_err(|cause| SetupError::new("position", cause))?;
        board.play_all(&self.moves).map_err(|cause| SetupError::new("moves", cause))?;
        Ok(board)
    }

    fn limits(&self) -> Limits {
        Limits { depth: self.depth, nodes: self.nodes, move_time: self.time_limit(), clock: None }
    }

    fn for_move(&self, board: &Board, limits: &Limits) -> JobSpec {
        let ((position, moves), Limits { depth, nodes, .. }) = (board.for_job(), *limits);
        let depth = depth.map(|depth| depth.clamp(1, plygrid_game::MAX_DEPTH.into()));
        let rough = [limits.move_time, limits.clock.map(|clock| clock.left / ROUGH_MOVES)].into_iter().flatten();
        let time_us = Some(rough.fold(ROUGH_TIME, Duration::min).as_micros() as u64);
        let tables = Some(self.tables());
        JobSpec { position, moves, depth, nodes, time_us, tables, notation: MoveNotation::Hub.into(), ..self.clone() }
    }
}
