//! The names and results of the outside engines that workers offer.

use plygrid_search::{Finding, SetupError};

use crate::{ClusterStatus, Evaluation};

const MAX_NAME_BYTES: usize = 40;

/// Refuses any text that could not be an engine's name.
pub fn check_engine_name(name: &str) -> Result<(), SetupError> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let cause =
        format_args!("an engine's name is 1 to {MAX_NAME_BYTES} letters, digits, dots, - or _, and never a command");
    SetupError::unless(is_plain && (1..=MAX_NAME_BYTES).contains(&name.len()), "engine", cause)
}

impl ClusterStatus {
    /// Refuses an engine that no worker offers.
    pub fn check_engine(&self, name: &str) -> Result<(), SetupError> {
        check_engine_name(name)?;
        let offered: std::collections::BTreeSet<_> =
            self.workers.iter().flat_map(|worker| &worker.engines).map(String::as_str).collect();
        if offered.contains(name) {
            return Ok(());
        }
        let others = if offered.is_empty() { "none".into() } else { Vec::from_iter(offered).join(", ") };
        let advice = format!("start one with --offer-engine {name}=COMMAND");
        Err(SetupError::new("engine", format!("no worker offers the engine {name} (on offer: {others}); {advice}")))
    }
}

impl Evaluation {
    /// An engine's word, which proves nothing.
    pub(crate) fn of_engine(Finding { score, depth, report, .. }: &Finding) -> Evaluation {
        let pv = report.split_whitespace().map(str::to_owned).collect();
        Evaluation { score: *score, depth: (*depth).into(), pv, ..Evaluation::default() }
    }
}
