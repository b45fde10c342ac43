//! Asking a long run to stop.

use std::ops::ControlFlow;

use plygrid_search::{Host, Orders, Tally};
use tokio_util::sync::CancellationToken;

use crate::RunError;

/// A flag by which one thread asks a long run on another to stop.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(CancellationToken);

impl Interrupt {
    /// Asks the run to stop.
    pub fn raise(&self) {
        self.0.cancel();
    }

    /// Whether it has been asked to.
    pub fn is_raised(&self) -> bool {
        self.0.is_cancelled()
    }

    /// For [`solve_sequentially`](crate::solve_sequentially): break if it has.
    pub fn flow(&self) -> ControlFlow<()> {
        if self.is_raised() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Fails if it has.
    pub fn check(&self) -> Result<(), RunError> {
        if self.is_raised() { Err(RunError::Interrupted) } else { Ok(()) }
    }

    pub(crate) async fn raised(&self) {
        self.0.cancelled().await;
    }
}

impl Host for &Interrupt {
    fn poll(&mut self, _: Tally) -> Orders {
        Orders { stop: self.is_raised(), poll_every: 1 << 14, ..Orders::CARRY_ON }
    }
}
