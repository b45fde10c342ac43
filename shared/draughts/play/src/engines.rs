//! The Hub engines that a worker's own configuration offers. A job chooses among them by name, and can name no command.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use plygrid_game::{Depth, MAX_DEPTH, MoveStyle};
use plygrid_protocols::hub::{Engine, EngineCommand, Info};
use plygrid_protocols::{Fault, Limits, Patience};
use plygrid_search::{Finding, Host, SearchError, Tally};

use crate::{Board, hub_variant};

/// How long past its time limit an engine may go on before it is taken to have hung.
const GRACE: Duration = Duration::from_secs(5);
/// Keeps an engine's wild count from overflowing the cluster's totals.
const MOST_NODES: u64 = 1 << 44;

/// Commands by name, and the processes that wait between jobs.
#[derive(Default)]
pub struct Engines {
    commands: Vec<(String, EngineCommand)>,
    /// By name and variant.
    idle: Mutex<BTreeMap<(String, &'static str), Vec<Engine>>>,
}

impl Engines {
    /// Of two commands with one name, the later counts.
    pub fn new(commands: &[(String, EngineCommand)]) -> Engines {
        Engines { commands: commands.to_vec(), idle: Mutex::default() }
    }

    /// In the order of the offers.
    pub fn names(&self) -> Vec<String> {
        self.commands.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Has an engine search a position. The finding's report is the best line, as text.
    pub fn analyse(
        &self,
        name: &str,
        board: &Board,
        limits: &Limits,
        style: MoveStyle,
        host: &mut dyn Host,
    ) -> Result<Finding, SearchError> {
        let absent = || format!("the engine {name} runs only on a worker that offers it, and not with --sequential");
        let command =
            self.commands.iter().rfind(|(offered, _)| offered == name).ok_or_else(|| SearchError::Failed(absent()))?;
        let failed = |cause: String| SearchError::Failed(format!("the engine {name}: {cause}"));
        let mut board = board.clone();
        let mut is_stopped = || host.poll(Tally::default()).stop;
        // A kept process may have died while it waited, so a new one gets a second try.
        let mut found = self.search(command, &board, limits, true, &mut is_stopped);
        if matches!(found, Err(Fault::Broken(_) | Fault::Gone)) {
            found = self.search(command, &board, limits, false, &mut is_stopped);
        }
        let info = found
            .map_err(|fault| if fault == Fault::Stopped { SearchError::Stopped } else { failed(fault.to_string()) })?;
        host.poll(Tally { nodes: info.nodes.min(MOST_NODES), ..Tally::default() });

        let root = board.plies();
        if info.line.iter().take(MAX_DEPTH.into()).take_while(|text| board.play_text(text).is_ok()).count() == 0 {
            let first = info.line.first().map_or("(none)", String::as_str);
            return Err(failed(format!("its move {first:.80} is not legal")));
        }
        Ok(Finding {
            depth: info.depth.min(MAX_DEPTH.into()) as Depth,
            score: info.score.ok_or_else(|| failed("it gave no score".into()))?,
            report: board.spell_from(root, style).join(" "),
            ..Finding::default()
        })
    }

    fn search(
        &self,
        (name, command): &(String, EngineCommand),
        board: &Board,
        limits: &Limits,
        reuses: bool,
        is_stopped: &mut dyn FnMut() -> bool,
    ) -> Result<Info, Fault> {
        let kind = (name.clone(), hub_variant(board.variant()));
        let kept = self.idle.lock().get_mut(&kind).filter(|_| reuses).and_then(Vec::pop);
        let mut engine = kept.map_or_else(|| Engine::start(command, kind.1, is_stopped), Ok)?;
        let (position, moves) = board.for_hub();
        let patience = &mut Patience::new(limits.move_time.map(|limit| limit.saturating_add(GRACE)), is_stopped);
        let found = engine.search((&position, &moves), limits, true, patience);
        if engine.is_ready() {
            self.idle.lock().entry(kind).or_default().push(engine);
        }
        found
    }
}
