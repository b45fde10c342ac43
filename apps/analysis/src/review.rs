//! Judging each move by what it gave away, and the result as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use plygrid_draughts::{Move, Position, Variant};
use plygrid_game::score::plies_to_end;
use plygrid_game::{Game as _, MoveStyle, Notation, Score, Side};
use plygrid_pdn::Game;
use plygrid_play::{Appraisal, one_ply_earlier};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Analysis, plan};

const FORMAT: u32 = 1;
const DECISIVE_LEAD: Score = 100;

/// From -1 to 1, how much a lead matters: a first man decides much, and a fourth nothing more.
pub(super) fn prospects(score: Score) -> f64 {
    (f64::from(score) / 200.0).tanh()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Judgement {
    Inaccuracy,
    Mistake,
    Blunder,
}

impl Judgement {
    pub(super) const ALL: [Judgement; 3] = [Judgement::Inaccuracy, Judgement::Mistake, Judgement::Blunder];

    /// In a level position, the losses are about 0.3, 0.6 and 0.9 of a man.
    fn of(best: Score, played: Score) -> Option<Judgement> {
        let lost = prospects(best) - prospects(played);
        let reached = Judgement::ALL.into_iter().zip([0.15, 0.29, 0.42]).rfind(|&(_, least)| lost >= least);
        reached.map(|(judgement, _)| judgement)
    }

    pub(super) fn name(self) -> &'static str {
        ["Inaccuracy", "Mistake", "Blunder"][self as usize]
    }

    pub(super) fn mark(self) -> &'static str {
        ["?!", "?", "??"][self as usize]
    }

    pub(super) fn glyph(self) -> u32 {
        [6, 2, 4][self as usize]
    }
}

/// A position's value for White.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Value {
    pub(super) score: Score,
    pub(super) depth: u32,
    proved: bool,
}

impl Value {
    pub(super) fn of(found: &Appraisal, turn: Side) -> Value {
        let score = if turn == Side::First { found.score } else { -found.score };
        Value { score, depth: found.depth, proved: found.proved }
    }

    /// In men, or as `#3` and `#-3` for a proved win and loss in that many moves.
    pub(super) fn text(&self) -> String {
        match plies_to_end(self.score).filter(|_| self.proved) {
            Some(plies) => format!("#{}{}", if self.score < 0 { "-" } else { "" }, plies.div_ceil(2)),
            None => format!("{:.2}", f64::from(self.score.clamp(-9900, 9900)) / 100.0),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Ply {
    /// From 1.
    pub(super) ply: usize,
    pub(super) side: &'static str,
    #[serde(rename = "move")]
    pub(super) text: String,
    /// Before the move.
    pub(super) fen: String,
    /// After it.
    #[serde(flatten)]
    pub(super) value: Value,
    /// Before it, and so with the best move.
    pub(super) best: Value,
    pub(super) best_line: Vec<String>,
    pub(super) judgement: Option<Judgement>,
    /// Its place among the game's items.
    #[serde(skip)]
    pub(super) item: usize,
    #[serde(skip)]
    pub(super) position: Position,
    #[serde(skip)]
    pub(super) played: Move,
    #[serde(skip)]
    pub(super) best_moves: Vec<Move>,
}

/// A move of a variation.
#[derive(Serialize)]
struct SideMove {
    #[serde(rename = "move")]
    text: String,
    /// Before the move.
    fen: String,
    /// After it.
    #[serde(flatten)]
    value: Value,
}

#[derive(Default, Serialize)]
pub(super) struct Errors {
    inaccuracies: usize,
    mistakes: usize,
    blunders: usize,
}

#[derive(Serialize)]
pub(super) struct Review<'a> {
    #[serde(skip)]
    pub(super) game: &'a Game,
    number: usize,
    line: usize,
    #[serde(serialize_with = "as_object")]
    tags: &'a [(String, String)],
    variant: Option<&'static str>,
    result: Option<&'a str>,
    plies: usize,
    final_fen: Option<String>,
    pub(super) error: Option<String>,
    warnings: &'a [String],
    /// The first position's, with its best line.
    pub(super) start: Option<Value>,
    pub(super) start_line: Vec<String>,
    white: Errors,
    black: Errors,
    pub(super) losing_ply: Option<usize>,
    pub(super) moves: Vec<Ply>,
    variations: Vec<Vec<SideMove>>,
    /// Those of the moves that are not judged, by their places among the game's items.
    #[serde(skip)]
    pub(super) values: BTreeMap<usize, Value>,
}

fn as_object<S: Serializer>(tags: &[(String, String)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(BTreeMap::from_iter(tags.iter().map(|(name, value)| (name, value))))
}

/// Each position's value, corrected by what the game went on to show. A combination is often longer than a search
/// is deep, and without this the move that allowed it would go unmarked.
fn with_hindsight(game: &Game, steps: &[plan::Step], found: &[Appraisal]) -> Vec<Appraisal> {
    let mut values = Vec::from_iter(found.iter().map(|found| Appraisal { pv: Vec::new(), ..*found }));
    for (place, step) in
        steps.iter().enumerate().rev().filter(|(place, step)| step.played.is_some() && !found[*place].proved)
    {
        let (next, is_forced) = (&values[place + 1], game.rules().count_moves(&step.position) == 1);
        let score = one_ply_earlier(next.score);
        if is_forced || score > values[place].score {
            let proved = next.proved && (is_forced || score > 0);
            values[place] = Appraisal { score, proved, depth: values[place].depth, pv: Vec::new() };
        }
    }
    values
}

/// A line as moves and as text, as far as it is legal.
pub(super) fn follow(game: &Game, mut position: Position, line: &[String]) -> (Vec<Move>, Vec<String>) {
    let rules = game.rules();
    let play = |text: &String| {
        let played = rules.read_move(&position, text).ok()?;
        let text = rules.write_move(&position, played, MoveStyle::Standard);
        position = rules.play(&position, played);
        Some((played, text))
    };
    line.iter().map_while(play).unzip()
}

impl<'a> Review<'a> {
    fn blank(game: &'a Game) -> Review<'a> {
        let (Game { number, line, tags, warnings, .. }, (plies, final_fen)) = (game, game.ending());
        Review {
            game,
            number: *number,
            line: *line,
            tags,
            variant: game.variant.map(Variant::name),
            result: game.result.as_deref(),
            plies,
            final_fen,
            error: game.error.clone(),
            warnings,
            start: None,
            start_line: Vec::new(),
            white: Errors::default(),
            black: Errors::default(),
            losing_ply: None,
            moves: Vec::new(),
            variations: Vec::new(),
            values: BTreeMap::new(),
        }
    }

    pub(super) fn failed(game: &'a Game, cause: String) -> Review<'a> {
        Review { error: Some(cause), ..Review::blank(game) }
    }

    /// A game whose moves have values, and are not judged.
    pub(super) fn of_values(game: &'a Game, start: Option<Value>, values: BTreeMap<usize, Value>) -> Review<'a> {
        Review { start, values, ..Review::blank(game) }
    }

    fn add_variations(&mut self, found: &[Appraisal]) {
        let (rules, mut found) = (self.game.rules(), found.iter());
        for plan::Variation { steps, first } in plan::variations(self.game) {
            let mut moves = Vec::new();
            for (plan::Step { position, played }, after) in steps[first - 1..steps.len() - 1].iter().zip(&mut found) {
                let Some((item, played)) = *played else { continue };
                let value = Value::of(after, rules.turn(position).opponent());
                self.values.insert(item, value);
                let text = rules.write_move(position, played, MoveStyle::Standard);
                moves.push(SideMove { text, fen: rules.write_position(position), value });
            }
            self.variations.push(moves);
        }
    }

    /// `found` has an appraisal for each of [`plan::positions`], and then for those of [`plan::variations`].
    pub(super) fn of(game: &'a Game, found: &[Appraisal]) -> Review<'a> {
        let (rules, steps, mut review) = (game.rules(), plan::positions(game), Review::blank(game));
        let (found, of_variations) = found.split_at(steps.len());
        review.add_variations(of_variations);
        if let Some(first) = steps.first() {
            review.start = Some(Value::of(&found[0], rules.turn(&first.position)));
            review.start_line = follow(game, first.position, &found[0].pv).1;
        }
        let later = with_hindsight(game, &steps, found).into_iter().skip(1);
        for ((plan::Step { position, played }, before), after) in steps.into_iter().zip(found).zip(later) {
            let Some((item, played)) = played else { continue };
            let (turn, (best_moves, best_line)) = (rules.turn(&position), follow(game, position, &before.pv));
            // The search after a move sees one ply further, which is no fault of the move that it chose itself.
            let had_better = best_moves.first().is_some_and(|&best| best != played);
            review.moves.push(Ply {
                ply: review.moves.len() + 1,
                side: if turn == Side::First { "white" } else { "black" },
                text: rules.write_move(&position, played, MoveStyle::Standard),
                fen: rules.write_position(&position),
                value: Value::of(&after, turn.opponent()),
                best: Value::of(before, turn),
                judgement: Judgement::of(before.score, one_ply_earlier(after.score)).filter(|_| had_better),
                best_line,
                item,
                position,
                played,
                best_moves,
            });
        }
        [review.white, review.black] = ["white", "black"].map(|side| {
            let [inaccuracies, mistakes, blunders] = review.count(side);
            Errors { inaccuracies, mistakes, blunders }
        });
        review.losing_ply = losing_ply(&review.moves);
        review
    }

    /// How many of a side's moves have each judgement.
    pub(super) fn count(&self, side: &str) -> [usize; 3] {
        Judgement::ALL.map(|one| self.moves.iter().filter(|ply| ply.side == side && ply.judgement == Some(one)).count())
    }

    pub(super) fn heading(&self) -> String {
        let record = plygrid_game::Record { tags: self.tags.to_vec(), ..Default::default() };
        format!("{}. {}", self.number, crate::records::describe(&record, self.result)).trim_end().into()
    }

    /// A move with its number, such as `12... 19-23`.
    pub(super) fn label(&self, ply: &Ply) -> String {
        format!("{} {}", number_of(self.game, ply.ply), ply.text)
    }
}

/// The number of the move that is this ply, from 1: `12.` or `12...`.
pub(super) fn number_of(game: &Game, ply: usize) -> String {
    let (number, is_second) = game.move_number(ply - 1);
    format!("{number}{}", if is_second { "..." } else { "." })
}

/// The loser's move after which the score stayed a man or more against them, however small the steps to it were.
fn losing_ply(moves: &[Ply]) -> Option<usize> {
    let sign = moves.last()?.value.score.signum();
    let loser = if sign > 0 { "black" } else { "white" };
    let decided = moves.iter().rev().take_while(|ply| sign * ply.value.score >= DECISIVE_LEAD).last()?;
    let was_lost_from_the_start = decided.ply == 1 && sign * decided.best.score >= DECISIVE_LEAD;
    let culprit = moves[..decided.ply].iter().rfind(|ply| ply.side == loser);
    culprit.filter(|_| !was_lost_from_the_start).map(|ply| ply.ply)
}

impl Analysis {
    /// The report as one line of JSON.
    pub fn write_json(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let [file, settings] = [&self.title, &self.settings].map(|text| json!(text));
        out.write_all(format!(r#"{{"format":{FORMAT},"file":{file},"settings":{settings},"games":["#).as_bytes())?;
        let mut before = "";
        self.write_games(out, |review| {
            std::mem::replace(&mut before, ",").to_owned() + &serde_json::to_string(review).unwrap_or_default()
        })?;
        out.write_all(b"]}\n")
    }

    /// A few lines on each game, for a terminal.
    pub fn write_summary(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.write_games(out, |review| {
            let marks = |side| {
                let marked = review.moves.iter().filter(|ply| ply.side == side);
                let marked = marked.filter_map(|ply| Some(review.label(ply) + ply.judgement?.mark()));
                Some(Vec::from_iter(marked).join(", ")).filter(|marks| !marks.is_empty()).unwrap_or("no errors".into())
            };
            let findings = match (&review.error, review.start) {
                (Some(cause), _) => plygrid_svg::printable(cause),
                (_, Some(value)) if review.moves.is_empty() => {
                    format!("{} {}", value.text(), review.start_line.join(" "))
                }
                _ => format!("White: {}\n    Black: {}", marks("white"), marks("black")),
            };
            format!("{}\n    {findings}\n", review.heading())
        })
    }
}
