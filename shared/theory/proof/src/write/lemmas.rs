//! Writing lemmas. Each thread writes a chapter, and marks the forms that it undertakes, so that others can use them.

use plygrid_cgt::Values;
use plygrid_game::Key;
use plygrid_memory::Claim;
use plygrid_rulesets::{Contest, Situation};
use serde::{Deserialize, Serialize};

use super::ProverError;
use crate::file::push_number;
use crate::lemmas::{NO_REPLY, Path, SPLIT, Step};
use crate::sums::{Form, Split, Sums};
use crate::{Format, Proof};

/// A chapter must fit one message from a worker.
const MOST_BYTES: usize = 3 << 20;

/// A solver, and the marks that an author shares with others. The forms' values are those of the arena beside them.
pub trait Adviser {
    /// The place of a reply that wins. They are all the moves of `from`, which the player wins.
    fn choose(&mut self, from: &Form, replies: &[Form], values: &mut Values) -> Result<usize, ProverError>;

    /// A way to split a form that the player wins moving second, so that the player wins both halves.
    fn split(&mut self, form: &Form, values: &mut Values) -> Result<Option<Split>, ProverError>;

    /// Whether some author has undertaken the form with this label. A mark may be forgotten.
    fn is_marked(&self, label: Key) -> bool;

    /// Marks a form that this author undertakes. An error stops the chapter.
    fn mark(&mut self, label: Key) -> Result<(), ProverError>;
}

/// Some of a proof's lemmas. The texts of all its chapters, in any order, are its walk.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Chapter {
    /// As the file has them.
    pub text: String,
    /// How many there are.
    pub lemmas: usize,
    /// The paths to the forms that it has undertaken and left to later chapters.
    pub open: Vec<String>,
}

/// One thread's memory, which serves for all its chapters of one proof.
pub struct Author {
    sums: Sums,
    path: Path,
    claim: Claim,
}

/// A node of the tree of paths.
#[derive(Clone, Copy)]
struct Link {
    before: Option<usize>,
    step: Step,
    length: usize,
}

/// A chapter being written.
struct Draft<'a> {
    sums: &'a mut Sums,
    adviser: &'a mut dyn Adviser,
    links: Vec<Link>,
    /// Each with the last link of its path.
    open: Vec<(Form, usize)>,
    /// Room to work in.
    replies: Vec<Form>,
}

impl Author {
    /// For a proof in the third format, whose walk is not read.
    pub fn new(proof: &Proof, contest: &Contest, situation: &Situation) -> Author {
        let mut sums = Sums::new(contest, Format::Lemmas);
        Author { path: Path::new(proof, situation, &mut sums), sums, claim: Claim::lasting() }
    }

    /// Writes at most so many lemmas, from the `open` ones of earlier chapters, or from the start if there are none.
    pub fn write(
        &mut self,
        open: &[String],
        most_lemmas: usize,
        adviser: &mut dyn Adviser,
    ) -> Result<Chapter, ProverError> {
        let Author { sums, path, claim } = self;
        let mut draft = Draft { sums, adviser, links: Vec::new(), open: Vec::new(), replies: Vec::new() };
        if open.is_empty() {
            draft.begin(&path.starts)?;
        }
        open.iter().try_for_each(|text| draft.take_up(text, path))?;
        let (mut walk, mut lemmas, mut latest) = (Vec::new(), 0, None);
        while lemmas < most_lemmas && walk.len() < MOST_BYTES {
            let Some((form, link)) = draft.open.pop() else { break };
            draft.write_path(latest.replace(link), link, &mut walk);
            draft.argue(&form, link, &mut walk)?;
            lemmas += 1;
            claim.cover(draft.bytes())?;
        }
        let write_open = |&(_, link): &(Form, usize)| {
            let mut walk = Vec::new();
            draft.write_path(None, link, &mut walk);
            String::from_utf8_lossy(&walk).into()
        };
        let open = draft.open.iter().map(write_open).collect();
        Ok(Chapter { text: String::from_utf8_lossy(&walk).into(), lemmas, open })
    }
}

impl Draft<'_> {
    fn bytes(&self) -> usize {
        self.sums.bytes() + self.links.capacity() * size_of::<Link>() + self.open.capacity() * size_of::<Form>()
    }

    fn link(&mut self, before: Option<usize>, step: Step) -> usize {
        self.links.push(Link { before, step, length: 1 + before.map_or(0, |link| self.links[link].length) });
        self.links.len() - 1
    }

    fn begin(&mut self, starts: &[Form]) -> Result<(), ProverError> {
        for (place, start) in starts.iter().enumerate() {
            if start.is_to_move {
                self.answer(start, None, Step::Move(place))?;
            } else if !self.holds(start) {
                self.undertake(start.clone(), None, Step::Move(place))?;
            }
        }
        Ok(())
    }

    fn take_up(&mut self, text: &str, path: &mut Path) -> Result<(), ProverError> {
        let form = path.read(&mut text.as_bytes()).and_then(|()| path.form(self.sums).cloned());
        let form = form.map_err(|cause| ProverError::Solver(format!("an open lemma is bad: {cause}")))?;
        let link = path.steps.iter().fold(None, |before, &step| Some(self.link(before, step)));
        // It may have been undertaken on another host.
        self.adviser.mark(self.label(&form))?;
        self.open.extend(link.map(|link| (form, link)));
        Ok(())
    }

    /// Writes a path as its difference from an earlier one.
    fn write_path(&self, mut earlier: Option<usize>, link: usize, walk: &mut Vec<u8>) {
        let length = |link: Option<usize>| link.map_or(0, |link| self.links[link].length);
        let (mut own, mut steps) = (Some(link), Vec::new());
        while own != earlier {
            if let Some(link) = own.filter(|_| length(own) >= length(earlier)) {
                steps.push(self.links[link].step);
                own = self.links[link].before;
            } else {
                earlier = earlier.and_then(|link| self.links[link].before);
            }
        }
        push_number(walk, length(own));
        push_number(walk, steps.len());
        steps.into_iter().rev().for_each(|step| step.write(walk));
    }

    fn argue(&mut self, form: &Form, link: usize, walk: &mut Vec<u8>) -> Result<(), ProverError> {
        if let Some(split) = self.adviser.split(form, &mut self.sums.values)?
            && let (Some(numbers), Some(halves)) = (split.numbers(), self.sums.halves(form, split))
        {
            [SPLIT].into_iter().chain(numbers).for_each(|number| push_number(walk, number));
            for (place, half) in halves.into_iter().enumerate() {
                if !self.holds(&half) {
                    self.undertake(half, Some(link), Step::Half(place, split))?;
                }
            }
            return Ok(());
        }
        let moves = self.sums.moves(form);
        push_number(walk, moves.len() + 1);
        for (place, played) in moves.into_iter().enumerate() {
            let after = self.sums.play(form, played);
            push_number(walk, self.answer(&after, Some(link), Step::Move(place))?);
        }
        Ok(())
    }

    /// The player's answer in the form that a step leads to. One that needs no new lemma is best.
    fn answer(&mut self, form: &Form, before: Option<usize>, step: Step) -> Result<usize, ProverError> {
        if self.sums.is_won(form, &[]) {
            return Ok(NO_REPLY);
        }
        self.replies.clear();
        for played in self.sums.moves(form) {
            let next = self.sums.play(form, played);
            if self.holds(&next) {
                return Ok(self.replies.len() + 1);
            }
            self.replies.push(next);
        }
        let place = self.adviser.choose(form, &self.replies, &mut self.sums.values)?;
        let (next, link) = (self.replies.swap_remove(place), self.link(before, step));
        self.undertake(next, Some(link), Step::Move(place))?;
        Ok(place + 1)
    }

    fn holds(&mut self, form: &Form) -> bool {
        self.adviser.is_marked(self.label(form)) || self.sums.is_won(form, &[])
    }

    fn undertake(&mut self, form: Form, before: Option<usize>, step: Step) -> Result<(), ProverError> {
        self.adviser.mark(self.label(&form))?;
        let link = self.link(before, step);
        self.open.push((form, link));
        Ok(())
    }

    /// It is the same for every author.
    fn label(&self, Form { player, large, small, simple, .. }: &Form) -> Key {
        let rest =
            Key::of_pair(simple.number.raw() as u64, u64::from(simple.ups as u32) << 32 | u64::from(simple.star));
        let rest = small.iter().fold(rest, |key, &value| key.plus(self.sums.values.fingerprint(value)));
        large.iter().fold(rest.with(*player as u64), |key, (rules, position)| position.key(key.with(*rules as u64)))
    }
}
