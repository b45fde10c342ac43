//! The third format: a list of lemmas, each of which says that the player wins one form moving second.
//!
//! A lemma's argument may use any other, but only about a simpler game. So the lemmas need no order, and any number of
//! threads can write or check them.

use plygrid_cgt::{Dyadic, Simple};
use plygrid_memory::Claim;
use plygrid_rulesets::{Contest, Situation, side_name};

use crate::check::{Checked, Refutation, refute, require};
use crate::file::{push_number, take_number};
use crate::grounds::Support;
use crate::proved::Proved;
use crate::sums::{Form, Split, Sums};
use crate::{Format, MAX_POSITIONS, Proof};

/// In place of one more than a number of answers: the argument is a split.
pub(crate) const SPLIT: usize = 0;
/// In place of one more than a reply's place: the values decide without one.
pub(crate) const NO_REPLY: usize = 0;
/// A split's number is written in these parts of 1.
const FRACTIONS: i64 = 1 << 10;
/// Keeps sums of those numbers, and lists of a nimber's options, small.
const MOST_IN_A_SPLIT: usize = 1 << 20;
/// A share has runs of so many lemmas, which meet much the same components.
const RUN: usize = 256;

/// From one form to the next.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    /// By its place among the moves, or among the strategies if it is a path's first.
    Move(usize),
    Half(usize, Split),
}

impl Split {
    /// `None` for a game that the format cannot hold.
    pub(crate) fn numbers(self) -> Option<[usize; 3]> {
        let Simple { number, ups, star } = self.beside;
        let fractions = number.floor_in(FRACTIONS);
        let folded = 2 * fractions.unsigned_abs() as usize + usize::from(fractions < 0);
        let fits = ups == 0 && fractions == number.ceil_in(FRACTIONS) && folded.max(star as usize) <= MOST_IN_A_SPLIT;
        fits.then_some([self.place, folded, star as usize])
    }

    fn read(walk: &mut &[u8]) -> Checked<Split> {
        let (place, folded, star) = (take_number(walk)?, take_number(walk)?, take_number(walk)?);
        require(folded.max(star) <= MOST_IN_A_SPLIT, "the game beside a component is too large")?;
        let size = Dyadic::from_raw(Dyadic::integer(folded as i64 / 2).raw() / FRACTIONS);
        let number = if folded % 2 == 1 { -size } else { size };
        Ok(Split { place, beside: Simple { number, ups: 0, star: star as u32 } })
    }
}

impl Step {
    pub(crate) fn write(self, walk: &mut Vec<u8>) {
        match self {
            Step::Move(place) => push_number(walk, place + 2),
            Step::Half(half, split) => {
                [half].into_iter().chain(split.numbers().into_iter().flatten()).for_each(|one| push_number(walk, one));
            }
        }
    }

    fn read(walk: &mut &[u8]) -> Checked<Step> {
        Ok(match take_number(walk)? {
            half @ (0 | 1) => Step::Half(half, Split::read(walk)?),
            number => Step::Move(number - 2),
        })
    }
}

/// The way to the latest lemma.
pub(crate) struct Path {
    /// Those of the strategies.
    pub(crate) starts: Vec<Form>,
    pub(crate) steps: Vec<Step>,
    /// The form after each step, as far as one has been needed.
    forms: Vec<Form>,
}

impl Path {
    pub(crate) fn new(proof: &Proof, situation: &Situation, sums: &mut Sums) -> Path {
        let turn_of = |mover| Situation { mover, ..situation.clone() };
        let starts = proof.guarantees.iter().map(|one| sums.form(&turn_of(one.first), one.player)).collect();
        Path { starts, steps: Vec::new(), forms: Vec::new() }
    }

    pub(crate) fn read(&mut self, walk: &mut &[u8]) -> Checked<()> {
        let kept = take_number(walk)?;
        require(kept <= self.steps.len(), "it keeps more steps than the path before it has")?;
        let further = (0..take_number(walk)?).map(|_| Step::read(walk)).collect::<Checked<Vec<_>>>()?;
        let repeated = self.steps[kept..].iter().zip(&further).take_while(|(old, new)| old == new).count();
        self.forms.truncate(kept + repeated);
        self.steps.splice(kept.., further);
        Ok(())
    }

    pub(crate) fn form(&mut self, sums: &mut Sums) -> Checked<&Form> {
        for &step in &self.steps[self.forms.len()..] {
            let next = match (self.forms.last(), step) {
                (None, Step::Move(place)) => self.starts.get(place).cloned(),
                (None, Step::Half(..)) => None,
                (Some(form), Step::Move(place)) => sums.moves(form).get(place).map(|&played| sums.play(form, played)),
                (Some(form), Step::Half(half, split)) => sums.halves(form, split).map(|halves| halves[half].clone()),
            };
            let Some(next) = next else { return refute("its path takes a step that is not there") };
            self.forms.push(next);
        }
        let end = self.forms.last().filter(|form| !form.is_to_move);
        end.map_or_else(|| refute("its path does not end with the opponent to move"), Ok)
    }

    fn bytes(&self) -> usize {
        plygrid_memory::DOUBLING * self.steps.len() * (size_of::<Step>() + size_of::<Form>())
    }
}

/// Why the player wins a form.
enum Argument {
    Split(Split),
    /// For each of the opponent's moves.
    Answers(Vec<usize>),
}

impl Argument {
    fn read(walk: &mut &[u8]) -> Checked<Argument> {
        match take_number(walk)? {
            SPLIT => Split::read(walk).map(Argument::Split),
            count => (1..count).map(|_| take_number(walk)).collect::<Checked<_>>().map(Argument::Answers),
        }
    }

    fn check(&self, form: &Form, proved: &mut Proved) -> Checked<()> {
        let answers = match self {
            Argument::Answers(answers) => answers,
            Argument::Split(split) => {
                let halves = proved.sums.halves(form, *split);
                let Some(halves) = halves else { return refute("the sum cannot be split so") };
                return require(halves.iter().all(|half| proved.holds(half)), "a half of the sum has not been proved");
            }
        };
        let moves = proved.sums.moves(form);
        if answers.len() != moves.len() {
            return refute(format!("it answers {} moves where there are {}", answers.len(), moves.len()));
        }
        for (number, (played, &answer)) in (1..).zip(moves.into_iter().zip(answers)) {
            let after = proved.sums.play(form, played);
            let wins = match answer {
                NO_REPLY => proved.sums.is_won(&after, &[]),
                reply => proved.sums.moves(&after).get(reply - 1).is_some_and(|&reply| {
                    let next = proved.sums.play(&after, reply);
                    proved.holds(&next)
                }),
            };
            if !wins {
                return refute(format!("its answer to move {number} has not been shown to win"));
            }
        }
        Ok(())
    }
}

/// Shows `visit` each lemma with its number, from 0. Returns how many there are.
fn for_each_lemma(
    mut walk: &[u8],
    path: &mut Path,
    mut visit: impl FnMut(usize, &mut Path, Argument) -> Checked<()>,
) -> Checked<usize> {
    let mut count = 0;
    path.steps.clear();
    while !walk.trim_ascii_start().is_empty() {
        let visited = path.read(&mut walk).and_then(|()| visit(count, path, Argument::read(&mut walk)?));
        count += 1;
        match visited {
            Err(Refutation::False(cause)) => return refute(format!("lemma {count} of the strategy fails: {cause}")),
            other => other?,
        }
    }
    Ok(count)
}

/// A proof's lemmas, which have been read and not yet checked.
pub(crate) struct Lemmas {
    pub(crate) proved: Proved,
    path: Path,
    claim: Claim,
}

impl Lemmas {
    pub(crate) fn new(proof: &Proof, contest: &Contest, situation: &Situation) -> Lemmas {
        let mut proved = Proved::new(contest, Format::Lemmas);
        Lemmas { path: Path::new(proof, situation, &mut proved.sums), proved, claim: Claim::default() }
    }

    /// Checks share `own` of so many, and that the lemmas give the guarantees. `stop` hears of the lemmas checked.
    pub(crate) fn check(
        &mut self,
        proof: &Proof,
        (own, shares): (usize, usize),
        stop: &mut dyn FnMut(u64) -> bool,
    ) -> Checked<Support> {
        let Lemmas { proved, path, claim } = self;
        let mut pause = |checked: usize, bytes: usize| match stop(checked as u64) {
            true => Err(Refutation::Stopped),
            false => Ok(claim.cover(bytes + proof.walk.len())?),
        };
        for_each_lemma(&proof.walk, path, |number, path, _| {
            require(number < MAX_POSITIONS, "there are too many")?;
            if number % RUN == 0 {
                pause(0, proved.bytes() + path.bytes())?;
            }
            let form = path.form(&mut proved.sums)?;
            proved.insert(form);
            Ok(())
        })?;
        for_each_lemma(&proof.walk, path, |number, path, argument| {
            if number / RUN % shares != own {
                return Ok(());
            }
            if number % RUN == RUN - 1 {
                pause(RUN, proved.bytes() + path.bytes())?;
            }
            proved.sums.support.positions += 1;
            argument.check(path.form(&mut proved.sums)?, proved)
        })?;
        for (guarantee, start) in proof.guarantees.iter().zip(&path.starts) {
            let moves = if start.is_to_move { proved.sums.moves(start) } else { Vec::new() };
            let is_won = proved.holds(start)
                || moves.into_iter().any(|played| {
                    let next = proved.sums.play(start, played);
                    proved.holds(&next)
                });
            let (player, first) = (side_name(guarantee.player), side_name(guarantee.first));
            require(is_won, &format!("{player}'s strategy for when {first} starts follows from no lemma"))?;
        }
        require(!proved.sums.values.has_overflowed(), "a value in it is too large")?;
        Ok(proved.sums.support)
    }
}
