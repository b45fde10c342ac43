//! Tuning settings on a cluster: each trial is a job that plays a pair of games.

use std::cell::RefCell;

use plygrid_play::{Board, Played, Spsa, Trial};
use plygrid_proto::JobSpec;
use plygrid_run::{Event, RunError, Session};

use crate::self_play::games_of;

/// Runs a trial from each opening, until an interrupt. `job` makes its job, and `report` hears when one has ended.
pub fn tune(
    spsa: &mut Spsa,
    session: &Session,
    openings: impl Iterator<Item = Board>,
    job: impl Fn(&Trial, &Board) -> Result<JobSpec, RunError>,
    report: impl Fn(&Spsa),
) -> Result<(), RunError> {
    let spsa = RefCell::new(spsa);
    let item = |opening: Board| {
        let trial = spsa.borrow_mut().trial();
        match job(&trial, &opening) {
            Ok(spec) => (Ok(trial), Some(spec)),
            Err(error) => (Err(error), None),
        }
    };
    let ran = session.run(openings.map(item), &(), |event| match event {
        Event::Ended(Ok(trial), job) => {
            let lead = |game: &Played| game.winner.map_or(0, |winner| if winner == 0 { 1 } else { -1 });
            spsa.borrow_mut().learn(trial, games_of(*job)?.iter().map(lead).sum());
            report(&spsa.borrow());
            Ok(())
        }
        Event::Due(Err(error)) => Err(error),
        _ => Ok(()),
    });
    if session.interrupt().is_raised() { Ok(()) } else { ran }
}
