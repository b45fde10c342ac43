//! From what a user wants to know to questions of who wins, and from their answers to a solution.

use std::ops::ControlFlow;

use plygrid_game::{Game, MoveIndex, MoveStyle, Notation, Score, Side};
use plygrid_rulesets::{Bits, Kind, LEFT, RIGHT, Situation};
use plygrid_search::{Prospect, Settled, Solution};

use crate::arena::{Start, WON};
use crate::loopy::Retrograde;
use crate::points::for_side;
use crate::puzzle::Puzzle;
use crate::search::children;

/// Something to search. Workers are told only its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Question {
    /// The value when this side starts.
    First(Side),
    /// The same, after one of its moves.
    After(Side, MoveIndex),
    /// Whether the first player wins one summand beside a Nim heap.
    Beside { summand: u8, heap: u16 },
}

impl Question {
    pub(crate) fn number(self) -> u32 {
        let (kind, high, low) = match self {
            Question::First(side) => (0, side as u8, 0),
            Question::After(side, index) => (1, side as u8, index),
            Question::Beside { summand, heap } => (2, summand, heap),
        };
        kind << 24 | u32::from(high) << 16 | u32::from(low)
    }

    pub(crate) fn of_number(number: u32) -> Option<Question> {
        let (high, low) = ((number >> 16) as u8, number as u16);
        let side = [LEFT, RIGHT].get(usize::from(high)).copied();
        match number >> 24 {
            0 => side.map(Question::First),
            1 => side.map(|side| Question::After(side, low)),
            2 => Some(Question::Beside { summand: high, heap: low }),
            _ => None,
        }
    }
}

/// Replays the reasoning from the start on the answers so far. It stops at the first question that has none.
pub(crate) struct Agenda<'a, C: Bits> {
    puzzle: &'a Puzzle<C>,
    answers: std::slice::Iter<'a, Settled>,
    pub(crate) solution: Solution,
}

type Step<T> = Result<T, Question>;

/// What can be told of a situation without a search.
struct Glance {
    mover: Side,
    /// Known if the game is over, or is loopy.
    settled: Option<Settled>,
}

/// The situation in which one side starts, and, if every move is to be judged, those after each.
pub(crate) struct Outset {
    start: Glance,
    after: Vec<Glance>,
}

impl<C: Bits> Puzzle<C> {
    fn outset(&self, first: Side) -> &Outset {
        self.outsets[first as usize].get_or_init(|| {
            let (contest, start) = (&self.contest, self.situation(first));
            let loopy = matches!(contest.kind(), Kind::Loopy { .. }).then(|| Retrograde::solve(contest, &start));
            let glance = |situation: &Situation<C>| {
                let ended = || (!contest.can_move(situation)).then(|| (contest.payoff(situation), None));
                let known = loopy.as_ref().and_then(|all| all.get(situation)).or_else(ended);
                let settled = known.map(|(payoff, best)| Settled { score: for_side(payoff, situation.mover), best });
                Glance { mover: situation.mover, settled }
            };
            let moves = if self.request.lists_all_moves { contest.moves(&start) } else { Vec::new() };
            let after = moves.into_iter().map(|legal| glance(&contest.play(&start, legal)));
            Outset { start: glance(&start), after: after.collect() }
        })
    }

    pub(crate) fn situation(&self, first: Side) -> Situation<C> {
        self.contest.with_turn(&self.situation, first)
    }

    /// Whether it makes no difference who starts.
    pub(crate) fn is_own_negative(&self) -> bool {
        let start = |side| Start { situation: self.situation(side), heap: 0 };
        self.with_sums(|sums| sums.key_of(&start(LEFT)) == sums.key_of(&start(RIGHT)))
    }

    /// A move of Right's to the same game as this one of Left's, if it makes no difference who starts.
    fn mirrored(&self, index: MoveIndex) -> Option<MoveIndex> {
        let games_after = |side| {
            let start = Start { situation: self.situation(side), heap: 0 };
            let children = self.with_sums(|sums| children(sums, &start, &[])).ok()?;
            Some(children.into_iter().map(|child| (child.key, child.ended)))
        };
        let wanted = self.is_own_negative().then(|| games_after(LEFT))??.nth(index.into())?;
        games_after(RIGHT)?.position(|game| game == wanted)?.try_into().ok()
    }

    pub(crate) fn start_of(&self, question: Question) -> Option<Start<C>> {
        let (situation, heap) = match question {
            Question::First(side) => (self.situation(side), 0),
            Question::After(side, index) => {
                let before = self.situation(side);
                (self.contest.play(&before, self.contest.nth_move(&before, index.into())?), 0)
            }
            Question::Beside { summand, heap } => {
                let summands = vec![*self.situation.summands.get(usize::from(summand))?];
                (Situation { summands, mover: LEFT }, heap.into())
            }
        };
        Some(Start { situation, heap })
    }
}

impl<'a, C: Bits> Agenda<'a, C> {
    /// The solution as far as it goes, and the next question if it is not whole.
    pub(crate) fn follow(puzzle: &'a Puzzle<C>, answers: &'a [Settled]) -> (Solution, Option<Question>) {
        let (has_points, lists_all_moves) = (puzzle.contest.has_payoff(), puzzle.request.lists_all_moves);
        let is_whole_class = puzzle.request.first.is_none() && !has_points;
        let solution = Solution { has_points, lists_all_moves, ..Solution::default() };
        let mut agenda = Agenda { puzzle, answers: answers.iter(), solution };
        let sides = if is_whole_class { vec![LEFT, RIGHT] } else { vec![puzzle.situation.mover] };
        let next = agenda.work_out(&sides).err();
        (Solution { is_whole: next.is_none(), ..agenda.solution }, next)
    }

    fn ask(&mut self, question: Question) -> Step<Settled> {
        self.answers.next().copied().ok_or(question)
    }

    fn work_out(&mut self, sides: &[Side]) -> Step<()> {
        let Puzzle { contest, situation, .. } = self.puzzle;
        let is_impartial = contest.kind() == Kind::Impartial;
        let has_nim_value = is_impartial && !contest.is_misere();
        let is_by_nim_values =
            has_nim_value && (situation.summands.len() > 1 || self.plain_nim_value(situation.clone()).is_some());
        let mut found = None;
        for &side in sides {
            let prospect = match found.take() {
                Some(same) if is_impartial => same,
                Some((score, _)) if score < WON && self.puzzle.is_own_negative() => (score, Vec::new()),
                Some((score, moves))
                    if !self.puzzle.request.lists_all_moves
                        && let Some(index) = moves.first().and_then(|&index| self.puzzle.mirrored(index)) =>
                {
                    (score, vec![index])
                }
                _ if is_by_nim_values => self.by_nim_values(self.puzzle.request.lists_all_moves)?,
                _ => self.by_search(side)?,
            };
            self.report(side, &prospect);
            found = Some(prospect);
        }
        // One game's nim value costs far more than its outcome, so it comes last.
        if has_nim_value && !is_by_nim_values && sides.len() > 1 {
            self.by_nim_values(false)?;
        }
        Ok(())
    }

    fn report(&mut self, first: Side, (score, indices): &(Score, Vec<MoveIndex>)) {
        let (contest, situation) = (&self.puzzle.contest, self.puzzle.situation(first));
        let moves = match indices[..] {
            [] => Vec::new(),
            [index] => Vec::from_iter(contest.nth_move(&situation, index.into())),
            _ => {
                let legal = contest.moves(&situation);
                indices.iter().filter_map(|&index| legal.get(usize::from(index)).copied()).collect()
            }
        };
        let moves = moves.into_iter().map(|legal| contest.write_move(&situation, legal, MoveStyle::Standard)).collect();
        self.solution.prospects.push(Prospect { first: situation.mover, score: *score, moves });
    }

    /// The value for the side that starts, and one or all of the moves that attain it. A loser has none.
    fn by_search(&mut self, side: Side) -> Step<(Score, Vec<MoveIndex>)> {
        let (contest, outset) = (&self.puzzle.contest, self.puzzle.outset(side));
        let Settled { score, best } = self.settle(Question::First(side), &outset.start)?;
        let mut moves = Vec::from_iter(best.filter(|_| score > 0 || contest.has_payoff()));
        if self.puzzle.request.lists_all_moves && !moves.is_empty() {
            for (index, after) in (0..).zip(&outset.after).filter(|&(index, _)| Some(index) != best) {
                let value = self.settle(Question::After(side, index), after)?.score;
                moves.extend((for_side(value, after.mover) == for_side(score, outset.start.mover)).then_some(index));
            }
        }
        Ok((score, moves))
    }

    fn settle(&mut self, question: Question, glance: &Glance) -> Step<Settled> {
        let found = glance.settled.map_or_else(|| self.ask(question), Ok)?;
        let plain = if found.score > 0 { WON } else { -WON };
        Ok(Settled { score: if self.solution.has_points { found.score } else { plain }, ..found })
    }

    /// Each summand's nim value is the smallest heap that makes it a loss. The wins before that give a move to every
    /// smaller value, and one of those wins the sum.
    fn by_nim_values(&mut self, lists_all_moves: bool) -> Step<(Score, Vec<MoveIndex>)> {
        let (contest, summands) = (&self.puzzle.contest, &self.puzzle.situation.summands);
        let mut found = Vec::new();
        for (summand, &position) in (0..).zip(summands) {
            let alone = Situation { summands: vec![position], mover: LEFT };
            let plain = self.plain_nim_value(alone.clone()).or((!contest.can_move(&alone)).then_some(0));
            let mut moves_to = Vec::new();
            // No nim value exceeds the number of moves.
            let most = if plain.is_some() { 0 } else { contest.count_moves(&alone) };
            while moves_to.len() < most
                && let Settled { score: 1.., best } =
                    self.ask(Question::Beside { summand, heap: moves_to.len() as u16 })?
            {
                moves_to.push(best);
            }
            found.push((plain.unwrap_or(moves_to.len() as u32), moves_to, alone));
        }
        let total = found.iter().fold(0, |total, (value, ..)| total ^ value);
        self.solution.nim_value = Some(total);
        let (mut moves, mut skipped) = (Vec::new(), 0);
        for (value, moves_to, alone) in found.iter().filter(|_| total != 0) {
            let wanted = value ^ total;
            if !lists_all_moves && wanted > *value {
                skipped += contest.count_moves(alone) as MoveIndex;
                continue;
            }
            let known = moves_to.get(wanted as usize).copied().flatten().filter(|_| !lists_all_moves);
            let rules = &contest.rulesets()[alone.summands[0].0];
            let mut index = 0;
            // It breaks with a question, or with none once it has the move that it needs.
            let flow = contest.for_each_move(alone, |played| {
                let wins = match known {
                    Some(known) => Ok(known == index),
                    // A large heap has thousands of moves, and this spares playing them.
                    None if rules.has_heaps()
                        && let Some(reached) = rules.nim_value(&played.1) =>
                    {
                        Ok(reached == wanted)
                    }
                    None => self.reaches(contest.play(alone, played), wanted, skipped + index, lists_all_moves),
                };
                moves.extend((wins == Ok(true)).then_some(skipped + index));
                index += 1;
                match wins {
                    Ok(wins) if lists_all_moves || !wins => ControlFlow::Continue(()),
                    ended => ControlFlow::Break(ended),
                }
            });
            if flow.break_value().transpose()?.is_some() {
                break;
            }
            skipped += index;
        }
        Ok((if total == 0 { -WON } else { WON }, moves))
    }

    /// Whether the move at `index` wins the sum, as it does if it leaves its summand with the `wanted` nim value.
    fn reaches(&mut self, after: Situation<C>, wanted: u32, index: MoveIndex, lists_all_moves: bool) -> Step<bool> {
        let question = Question::After(LEFT, index);
        Ok(match self.plain_nim_value(after) {
            Some(reached) => reached == wanted,
            None if !lists_all_moves => self.ask(question)?.score <= 0,
            None => self.settle(question, &self.puzzle.outset(LEFT).after[usize::from(index)])?.score < 0,
        })
    }

    fn plain_nim_value(&self, situation: Situation<C>) -> Option<u32> {
        self.puzzle.with_sums(|sums| sums.plain_nim_value(&Start { situation, heap: 0 }))
    }
}
