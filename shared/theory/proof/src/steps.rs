//! The steps of the second format. Each situation that has a move begins with one.

use foldhash::HashSet;
use plygrid_game::Side;
use plygrid_rulesets::{Contest, Kind, Situation};

use crate::check::{Checked, refute};
use crate::file::take_number;
use crate::sums::{Cut, Form, Sums};

/// The game goes on, as in the first format.
pub(crate) const PLAY: usize = 0;
/// An equal game has been proved.
pub(crate) const EQUAL: usize = 1;
/// The values of the components decide. A cut of each large one follows.
pub(crate) const VALUES: usize = 2;
/// The player has a threat or a connection, which follows.
pub(crate) const CHAIN: usize = 3;

/// Whether the theory behind the steps holds.
pub(crate) fn apply_to(contest: &Contest) -> bool {
    matches!(contest.kind(), Kind::Impartial | Kind::Partisan) && !contest.is_misere()
}

/// What the strategies of a proof have shown so far.
pub(crate) struct Lemmas<'a> {
    sums: Sums<'a>,
    proved: HashSet<Form>,
    proved_bytes: usize,
}

impl<'a> Lemmas<'a> {
    pub(crate) fn new(contest: &'a Contest) -> Lemmas<'a> {
        Lemmas { sums: Sums::new(contest), proved: HashSet::default(), proved_bytes: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.sums.bytes() + self.proved_bytes
    }

    /// Takes a situation in which every move of the opponent has been answered.
    pub(crate) fn add(&mut self, situation: &Situation, player: Side) {
        let form = self.sums.form(situation, player);
        self.proved_bytes += form.bytes();
        self.proved.insert(form);
    }

    pub(crate) fn check_equal(&mut self, situation: &Situation, player: Side) -> Checked<()> {
        let is_proved = self.proved.contains(&self.sums.form(situation, player));
        if is_proved { Ok(()) } else { refute("no equal position has been proved") }
    }

    pub(crate) fn check_values(&mut self, situation: &Situation, player: Side, walk: &mut &[u8]) -> Checked<()> {
        let form = self.sums.form(situation, player);
        let cuts = form.large.iter().map(|_| take_number(walk)).collect::<Result<Vec<_>, _>>()?;
        if self.sums.is_won(&form, &cuts) { Ok(()) } else { refute("the values of its parts do not show a win") }
    }

    /// For the writer: the numbers of a step that ends the strategy here, if there is one.
    pub(crate) fn find_step(&mut self, situation: &Situation, player: Side) -> Option<Vec<usize>> {
        let form = self.sums.form(situation, player);
        if self.proved.contains(&form) {
            return Some(vec![EQUAL]);
        }
        let cuts = form.large.iter().map(|&part| self.best_cut(part, player)).collect::<Option<Vec<_>>>()?;
        self.sums.is_won(&form, &cuts).then(|| [&[VALUES], &cuts[..]].concat())
    }

    /// The cut whose strips have the highest mean, by dynamic programming.
    fn best_cut(&mut self, part: crate::sums::Part, player: Side) -> Option<Cut> {
        let (mut before, mut including, mut last) = ((0, 0), (0, 0), 0);
        for (place, line) in self.sums.lines(part, player)?.into_iter().enumerate() {
            let paired = (before.0 + self.sums.strip(part.0, last | line, player).mean(), before.1 | 1 << place);
            let single = (including.0 + self.sums.strip(part.0, line, player).mean(), including.1);
            (before, including, last) = (including, if paired.0 > single.0 { paired } else { single }, line);
        }
        Some(including.1)
    }
}
