//! Between messages and the search's own types.

use std::ops::RangeInclusive;
use std::time::Duration;

use plygrid_game::{Bounds, Depth, MoveIndex, Side};
use plygrid_search::{self as search, Finding, Tally};
use plygrid_store::{Batch, StoreError};

use crate::{
    Cause, Effort, Entries, Found, Frame, FromWorker, Horizon, Player, Settled, ToWorker, Traffic, from_worker,
    to_worker,
};

/// Move indices as a message holds them.
pub fn path_to_wire(path: &[MoveIndex]) -> Vec<u32> {
    path.iter().copied().map(u32::from).collect()
}

/// The reverse of [`path_to_wire`]. An index too large for any move stays too large.
pub fn path_from_wire(path: &[u32]) -> Vec<MoveIndex> {
    path.iter().map(|&index| move_from_wire(index)).collect()
}

fn move_from_wire(index: u32) -> MoveIndex {
    MoveIndex::try_from(index).unwrap_or(MoveIndex::MAX)
}

impl Horizon {
    /// The `horizon` and `question` fields of a message.
    pub fn to_wire(horizon: search::Horizon) -> (i32, u32) {
        match horizon {
            search::Horizon::Evaluate => (Horizon::Evaluate.into(), 0),
            search::Horizon::Pessimistic => (Horizon::Pessimistic.into(), 0),
            search::Horizon::Optimistic => (Horizon::Optimistic.into(), 0),
            search::Horizon::Selective => (Horizon::Selective.into(), 0),
            search::Horizon::End { question } => (Horizon::End.into(), question),
        }
    }

    /// The reverse of [`Horizon::to_wire`].
    pub fn with_question(self, question: u32) -> search::Horizon {
        match self {
            Horizon::End => search::Horizon::End { question },
            Horizon::Selective => search::Horizon::Selective,
            Horizon::Evaluate => search::Horizon::Evaluate,
            Horizon::Pessimistic => search::Horizon::Pessimistic,
            Horizon::Optimistic => search::Horizon::Optimistic,
        }
    }
}

impl From<&search::SearchError> for Cause {
    fn from(error: &search::SearchError) -> Cause {
        match error {
            search::SearchError::BadRules(_) => Cause::BadRules,
            search::SearchError::NeedsEnumeration(_) => Cause::NeedsEnumeration,
            _ => Cause::Other,
        }
    }
}

impl From<Side> for Player {
    fn from(side: Side) -> Player {
        if side == Side::First { Player::Left } else { Player::Right }
    }
}

impl From<Player> for Side {
    fn from(player: Player) -> Side {
        if player == Player::Left { Side::First } else { Side::Second }
    }
}

impl From<search::Frame> for Frame {
    fn from(search::Frame { moves, kept, nodes }: search::Frame) -> Frame {
        Frame {
            moves: moves.iter().map(|&(index, _)| index.into()).collect(),
            lower: moves.iter().map(|(_, bounds)| bounds.lower).collect(),
            upper: moves.iter().map(|(_, bounds)| bounds.upper).collect(),
            kept: kept.into(),
            nodes,
        }
    }
}

impl From<Frame> for search::Frame {
    fn from(frame: Frame) -> search::Frame {
        let bounds = frame.lower.into_iter().zip(frame.upper).map(|(lower, upper)| Bounds { lower, upper });
        search::Frame {
            moves: path_from_wire(&frame.moves).into_iter().zip(bounds).collect(),
            kept: move_from_wire(frame.kept),
            nodes: frame.nodes,
        }
    }
}

impl Found {
    /// A task's finding.
    pub fn of(task: u64, finding: &Finding) -> Found {
        let Finding { depth, is_selective: selective, score, drawn, line, answers, report } = finding.clone();
        let settled = |search::Settled { score, best }| Settled { score, best: best.map(u32::from) };
        let (line, answers) = (path_to_wire(&line), answers.into_iter().map(settled).collect());
        Found { task, depth: depth.into(), score, drawn, selective, line, answers, report, revised: false }
    }
}

impl From<Found> for Finding {
    fn from(Found { depth, selective: is_selective, score, drawn, line, answers, report, .. }: Found) -> Finding {
        let settled = |Settled { score, best }| search::Settled { score, best: best.map(move_from_wire) };
        let (line, answers) = (path_from_wire(&line), answers.into_iter().map(settled).collect());
        let depth = Depth::try_from(depth).unwrap_or(Depth::MAX);
        Finding { depth, is_selective, score, drawn, line, answers, report }
    }
}

impl Effort {
    /// Work, and the thread time that it took.
    pub fn of(Tally { nodes, hits, remote_hits, writes }: Tally, busy: Duration) -> Effort {
        Effort { nodes, hits, remote_hits, writes, busy_ns: busy.as_nanos() as u64, ..Effort::default() }
    }
}

impl From<Batch> for Entries {
    fn from(batch: Batch) -> Entries {
        let (packed, checksum) = batch.into_checked();
        Entries { packed, checksum, weights: Vec::new() }
    }
}

impl TryFrom<Entries> for Batch {
    type Error = StoreError;

    fn try_from(entries: Entries) -> Result<Batch, StoreError> {
        Batch::verified(entries.packed, entries.checksum)
    }
}

impl crate::Latency {
    /// One message's delay, with its jitter drawn by `draw` from a range of nanoseconds.
    #[doc(hidden)]
    pub fn drawn_for(&self, traffic: Traffic, draw: impl FnOnce(RangeInclusive<u64>) -> u64) -> Duration {
        let (delay, jitter) = (self.delay_for(traffic), Duration::from_micros(self.jitter_us));
        if delay.is_zero() {
            return delay;
        }
        delay.saturating_sub(jitter) + Duration::from_nanos(draw(0..=2 * jitter.as_nanos() as u64))
    }
}

impl FromWorker {
    /// Which latency applies to the message.
    pub fn traffic(&self) -> Traffic {
        use from_worker::Body;
        if matches!(self.body, Some(Body::Entries(_) | Body::Request(_))) { Traffic::Store } else { Traffic::Tasks }
    }
}

impl ToWorker {
    /// Which latency applies to the message.
    pub fn traffic(&self) -> Traffic {
        use to_worker::Body;
        if matches!(self.body, Some(Body::Entries(_) | Body::Reply(_))) { Traffic::Store } else { Traffic::Tasks }
    }
}
