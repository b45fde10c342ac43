//! Limits as `level` lines.

use std::time::Duration;

use super::Line;
use crate::{Clock, Limits};

/// A year. Any longer time is taken for this.
const LONGEST_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// What one or more `level` lines have said.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Level {
    depth: Option<f64>,
    nodes: Option<f64>,
    move_time: Option<f64>,
    /// Before the increment is added, and so perhaps negative.
    time: Option<f64>,
    increment: Option<f64>,
    moves: Option<f64>,
}

impl Level {
    /// Adds a line's limits to those before it. The error is for the user.
    pub fn add(&mut self, line: &Line) -> Result<(), String> {
        let earlier = if line.has("infinite") { Level::default() } else { *self };
        *self = Level {
            depth: line.number("depth")?.or(earlier.depth),
            nodes: line.number("nodes")?.or(earlier.nodes),
            move_time: line.number("move-time")?.or(earlier.move_time),
            time: line.number("time")?.or(earlier.time),
            increment: line.number("inc")?.or(earlier.increment),
            moves: line.number("moves")?.or(earlier.moves),
        };
        Ok(())
    }

    /// The limits, each brought into its range.
    pub fn limits(&self) -> Limits {
        let duration = |seconds: f64| Duration::from_secs_f64(seconds.clamp(0.0, LONGEST_SECONDS));
        let increment = self.increment.unwrap_or(0.0).max(0.0);
        Limits {
            depth: self.depth.map(|depth| (depth as u32).max(1)),
            nodes: self.nodes.map(|nodes| nodes as u64),
            move_time: self.move_time.map(duration),
            clock: self.time.map(|time| Clock {
                left: duration(time + increment),
                increment: duration(increment),
                moves: self.moves.map(|moves| moves as u32).filter(|&moves| moves > 0),
            }),
        }
    }

    /// The line that sets these limits.
    pub fn line(limits: &Limits) -> Line {
        let seconds = |seconds: f64| (seconds * 1e6).round() / 1e6;
        let clock = limits.clock;
        let fields = [
            ("depth", limits.depth.map(f64::from)),
            ("nodes", limits.nodes.map(|nodes| nodes as f64)),
            ("move-time", limits.move_time.map(|time| seconds(time.as_secs_f64()))),
            ("moves", clock.and_then(|clock| clock.moves).map(f64::from)),
            ("time", clock.map(|clock| seconds(clock.left.as_secs_f64() - clock.increment.as_secs_f64()))),
            ("inc", clock.map(|clock| seconds(clock.increment.as_secs_f64())).filter(|&increment| increment > 0.0)),
        ];
        let line = if *limits == Limits::default() { Line::new("level").flag("infinite") } else { Line::new("level") };
        let given = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
        given.fold(line, |line, (key, value)| line.with(key, value))
    }
}
