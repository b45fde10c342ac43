//! The MTD(f) driver: which null-window passes find the root's value.

use plygrid_game::Score;
use plygrid_game::score::INFINITY;
use plygrid_search::Query;

use super::Priority;
use crate::tree::{ROOT, Tree, Want};

/// What a later pass's work counts for, even if that pass is sure to come: its thresholds may yet move.
const OVERLAP_DISCOUNT: f32 = 0.7;

/// The value is expected to be the guess. So a pass at or below the guess should fail high, which needs only the best
/// move, and one above it should fail low, which needs them all.
fn expected_chance(direction: i32) -> f32 {
    if direction > 0 { 0.15 } else { 0.96 }
}

/// One query being answered.
pub(super) struct Mtdf {
    pub(super) tree: Tree,
    pub(super) query: Query,
    /// The threshold of the pass whose answer is certainly needed.
    pub(super) threshold: Score,
    /// How many passes in a row have failed the same way: positive if high, negative if low.
    streak: i32,
}

impl Mtdf {
    pub(super) fn new(tree: Tree, query: Query) -> Mtdf {
        let mut driver = Mtdf { tree, query, threshold: query.guess, streak: 0 };
        driver.aim(query.guess);
        driver
    }

    /// The query's answer, once the root's bounds give it. Until then, keeps a useful pass under way.
    pub(super) fn answer(&mut self) -> Option<Score> {
        let bounds = self.tree.node(ROOT).bounds;
        let answer = bounds.answer(self.query.alpha, self.query.beta);
        if answer.is_some() {
            self.tree.keep_passes(&[]);
        } else if bounds.lower >= self.threshold {
            let next = self.after(1, bounds.lower);
            self.streak = self.streak.max(0) + 1;
            self.aim(next);
        } else if bounds.upper < self.threshold {
            let next = self.after(-1, bounds.upper + 1);
            self.streak = self.streak.min(0) - 1;
            self.aim(next);
        }
        answer
    }

    /// Whether the pass has been decided, or has cancelled a task.
    pub(super) fn has_news(&self) -> bool {
        let bounds = self.tree.node(ROOT).bounds;
        let is_decided = bounds.lower >= self.threshold || bounds.upper < self.threshold;
        is_decided || !self.tree.news.cancelled.is_empty() || self.tree.news.is_slow_to_split
    }

    /// The threshold to try after a pass has shown that the value lies in `direction` from `proved`. Steps grow
    /// while passes keep failing the same way, but never pass the middle of what is left.
    fn after(&self, direction: i32, proved: Score) -> Score {
        let bounds = self.tree.node(ROOT).bounds;
        let room = if direction > 0 { bounds.upper - proved } else { proved - 1 - bounds.lower };
        let step = 1 << (self.streak * direction - 1).clamp(0, 14);
        proved + direction * step.min((room + 1) / 2).max(1)
    }

    /// The thresholds whose answers would be news.
    fn useful(&self) -> (Score, Score) {
        let bounds = self.tree.node(ROOT).bounds;
        (bounds.lower.max(self.query.alpha) + 1, bounds.upper.min(self.query.beta).min(INFINITY))
    }

    fn aim(&mut self, threshold: Score) {
        let (lowest, highest) = self.useful();
        self.threshold = threshold.min(highest).max(lowest);
        self.tree.keep_passes(&[self.threshold, self.after(1, self.threshold), self.after(-1, self.threshold)]);
        self.tree.begin_pass(self.threshold, expected_chance(self.streak));
    }

    /// The pass with the greatest priority, and that priority. With `overlap`, the passes that would come next compete too,
    /// each discounted by the chance that it does not come.
    pub(super) fn best_pass(&mut self, want: Want, overlap: bool) -> (Score, Priority) {
        let mut best = (self.threshold, self.tree.priority(self.threshold, want));
        let (reaches, (lowest, highest)) = (self.tree.chance(self.threshold), self.useful());
        for (direction, comes_next) in [(1, reaches), (-1, 1.0 - reaches)] {
            let (threshold, weight) = (self.after(direction, self.threshold), comes_next * OVERLAP_DISCOUNT);
            if overlap && weight > best.1 && (lowest..=highest).contains(&threshold) {
                if want == Want::Start {
                    self.tree.begin_pass(threshold, expected_chance(direction));
                }
                let priority = weight * self.tree.priority(threshold, want);
                best = if priority > best.1 { (threshold, priority) } else { best };
            }
        }
        best
    }
}
