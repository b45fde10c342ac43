//! What a position is worth under the draw rules in force, and how to play it.

mod graph;

use plygrid_draughts::{Draughts, DrawRules, Position, Variant};
use plygrid_game::{Game, MoveIndex};

use crate::{Outcome, Poll, TableError, Tables};
use graph::Graph;

/// A drawn game has no end to show, so its line is cut here.
const DRAWN_LINE_PLIES: usize = 8;

/// A position's value and best line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ruling {
    /// With the shortest distance under the rules. If `is_proved` is false, a draw rule may yet spoil the win.
    pub outcome: Outcome,
    /// False only if deciding would have taken more states than were allowed.
    pub is_proved: bool,
    /// To the end of a won or lost game, and otherwise at least one move.
    pub line: Vec<MoveIndex>,
}

impl Tables {
    /// Decides the last of a game's positions, in which the game is not over, and which has few enough pieces.
    ///
    /// The draw rules can only turn a win into a longer one or a draw. Where they might, this searches up to
    /// `most_states` pairs of a position and its counters.
    pub fn rule(
        &self,
        rules: DrawRules,
        game: &[Position],
        most_states: usize,
        poll: Poll,
    ) -> Result<Ruling, TableError> {
        let (earlier, root) = (game, game[game.len() - 1]);
        let player = Player { tables: self, game: Draughts::of(self.variant, rules) };
        match self.outcome(&root)?.plies() {
            Some(plies) => Graph::new(&player, rules, earlier, plies)?.decide(most_states, poll),
            None => Ok(Ruling { outcome: Outcome::Draw, is_proved: true, line: player.drawn_line(earlier)? }),
        }
    }
}

/// Plays by the tables alone.
struct Player<'a> {
    tables: &'a Tables,
    game: Draughts<Variant>,
}

/// A move, the position after it, and what that is worth to its own mover.
type Reply = (MoveIndex, Position, Outcome);

impl Player<'_> {
    fn replies(&self, position: &Position) -> Result<Vec<Reply>, TableError> {
        let describe = |(index, legal)| {
            let next = self.game.play(position, legal);
            Ok((index, next, self.tables.outcome(&next)?))
        };
        (0..).zip(self.game.moves(position)).map(describe).collect()
    }

    fn best_reply(&self, position: &Position) -> Result<Option<Reply>, TableError> {
        Ok(self.replies(position)?.into_iter().min_by_key(|(.., outcome)| outcome.score(0)))
    }

    /// The rest of a game that is won or lost.
    fn decisive_line(&self, mut position: Position, plies: u32) -> Result<Vec<MoveIndex>, TableError> {
        let mut line = Vec::new();
        while line.len() < plies as usize
            && let Some((index, next, _)) = self.best_reply(&position)?
        {
            line.push(index);
            position = next;
        }
        Ok(line)
    }

    /// Each side holds the draw with the move that leaves the other the largest share of losing replies.
    fn drawn_line(&self, earlier: &[Position]) -> Result<Vec<MoveIndex>, TableError> {
        let (mut position, mut line) = (earlier[earlier.len() - 1], Vec::new());
        let mut seen = Vec::from_iter(earlier.iter().map(|position| self.game.key(position)));
        while line.len() < DRAWN_LINE_PLIES {
            let mut choices = Vec::new();
            for (index, next, _) in self.replies(&position)?.into_iter().filter(|reply| reply.2 == Outcome::Draw) {
                let answers = self.replies(&next)?;
                let safe = answers.iter().filter(|answer| answer.2 == Outcome::Draw).count();
                choices.push((1000 * safe / answers.len().max(1), index, next));
            }
            let Some((_, index, next)) = choices.into_iter().min_by_key(|choice| choice.0) else { break };
            line.push(index);
            if self.game.is_drawn_by_count(&next) || seen.contains(&self.game.key(&next)) {
                break;
            }
            seen.push(self.game.key(&next));
            position = next;
        }
        Ok(line)
    }
}
