//! Reading a sum of combinatorial games.

use std::sync::Arc;

use plygrid_game::{Game, Notation};
use plygrid_heaps::{Code, Heap};
use plygrid_rulesets::{Cells, Contest, Fault, Kind, LEFT, RIGHT, Reading, Situation, impartial};
use plygrid_solver::{Puzzle, Request};

use crate::games::{Listing, games};
use crate::width::{Width, has_any_width, in_narrowest};
use crate::{Loaded, MAX_POSITION_BYTES, Setup, SetupError, check_length, chess, is_draughts, large_heaps, play_moves};

/// The most positions and heaps in one sum.
pub(crate) const MAX_SUMMANDS: usize = 64;

pub(crate) fn load(setup: &Setup) -> Loaded {
    let puzzle = in_narrowest!(has_any_width(setup.position), puzzle(setup));
    puzzle.or_else(|refusal| large_heaps::load(setup).unwrap_or(Err(refusal)))
}

fn puzzle<C: Width>(setup: &Setup) -> Loaded {
    let (contest, situation) = situation_in::<C>(setup)?;
    let sides: &[_] = if contest.kind() == Kind::Impartial { &[LEFT] } else { &[LEFT, RIGHT] };
    let most = sides.iter().map(|&side| contest.count_moves(&contest.with_turn(&situation, side))).max();
    if let Some(count) = most.filter(|&count| count > Puzzle::<C>::MAX_MOVES) {
        return Err(SetupError::new(
            "position",
            format!("the position has {count} moves; the limit is {}", Puzzle::<C>::MAX_MOVES),
        ));
    }
    // Once moves have been played, it is somebody's turn.
    let first = (setup.first.is_some() || !setup.moves.trim().is_empty()).then_some(situation.mover);
    let request = Request { first, lists_all_moves: setup.all_moves, salt: setup.salt };
    Ok(Arc::new(Puzzle::new(contest, &situation, request)))
}

/// A sum's rules, and where its play stands.
pub(crate) type Sum<C> = (Contest<C>, Situation<C>);

/// Reads a setup's combinatorial game in the usual width, and plays its moves.
pub fn read_situation(setup: &Setup) -> Result<(Contest, Situation), SetupError> {
    situation_in(setup)
}

/// Reads `GAME:TEXT + GAME:TEXT` in the usual width, with Left to move.
pub fn read_sum(whole: &str, is_misere: bool) -> Result<(Contest, Situation), SetupError> {
    sum_in(whole, is_misere)
}

/// Reads a sum of any width, and tells its kind.
pub fn read_kind(whole: &str) -> Result<Kind, SetupError> {
    fn kind<C: Width>(whole: &str) -> Result<Kind, SetupError> {
        sum_in::<C>(whole, false).map(|(contest, _)| contest.kind())
    }
    in_narrowest!(has_any_width(whole), kind(whole))
}

pub(crate) fn situation_in<C: Width>(setup: &Setup) -> Result<Sum<C>, SetupError> {
    let (contest, situation) = sum_in(setup.position, setup.misere)?;
    let mut situation = contest.with_turn(&situation, setup.first.unwrap_or(LEFT));
    play_moves(setup.moves, |text| {
        contest.read_move(&situation, text).map(|legal| situation = contest.play(&situation, legal))
    })?;
    Ok((contest, situation))
}

pub(crate) fn sum_in<C: Width>(whole: &str, is_misere: bool) -> Result<Sum<C>, SetupError> {
    check_length("position", whole, MAX_POSITION_BYTES)?;
    let explain = |fault: Fault, example: Option<&str>| {
        let example = example.map_or(String::new(), |example| format!("; an example is {example}"));
        SetupError::new("position", format!("bad position at column {}: {}{example}", fault.column(whole), fault.cause))
    };
    let (texts, mut readings, mut count) = (summands(whole), Vec::new(), 0);
    for &summand in &texts {
        let (name, text) = summand.split_once(':').unwrap_or((summand, &summand[summand.len()..]));
        let is_unknown = || explain(unknown(summand, name.trim(), texts.len()), None);
        let (row, variant) = find(name.trim()).ok_or_else(is_unknown)?;
        let reading = C::read(&row, variant, text.trim()).ok_or_else(is_unknown)?;
        let reading = reading.map_err(|fault| explain(fault, Some(row.example)))?;
        count += reading.positions.len();
        if count > MAX_SUMMANDS {
            return Err(explain(Fault::at(summand, format!("a sum may have at most {MAX_SUMMANDS} summands")), None));
        }
        readings.push(reading);
    }
    let field = if is_misere { "misere" } else { "position" };
    let refuse =
        |(place, reason): (usize, String)| SetupError { field, ..explain(Fault::at(texts[place], reason), None) };
    Contest::new(readings, is_misere).map_err(refuse)
}

pub(crate) fn read_impartial(game: &str, text: &str) -> Result<Reading, Fault> {
    let row = find(game).filter(|(row, _)| row.open_name() != impartial::PREFIX.strip_suffix('/'));
    let reading = row.and_then(|(row, variant)| Cells::read(&row, variant, text)).transpose()?;
    reading.and_then(impartial::of).ok_or_else(|| Fault::at(game, "a partisan game must follow impartial/"))
}

pub(crate) fn without_impartial(summand: &str) -> &str {
    let split = summand.split_at_checked(impartial::PREFIX.len());
    split.filter(|(prefix, _)| prefix.eq_ignore_ascii_case(impartial::PREFIX)).map_or(summand, |(_, rest)| rest)
}

/// Reads a sum of Nim heaps and heaps of octal games.
pub fn read_heaps(text: &str) -> Result<Vec<Heap>, SetupError> {
    let (contest, situation) = read_sum(text, false)?;
    let heap = |(number, position): &(usize, _)| {
        let rules = &contest.rulesets()[*number];
        let (name, size) = (rules.name(), rules.write(position).parse().ok());
        let octal = || Some(Heap::Octal(octal_code(&name)?, size?));
        let heap = if name == "nim" { size.map(Heap::Nim) } else { octal() };
        heap.ok_or_else(|| {
            SetupError::new("position", format!("{name} is not a heap game; an example is octal/0.77:5,6 + nim:2"))
        })
    };
    situation.summands.iter().map(heap).collect()
}

pub(crate) fn octal_code(name: &str) -> Option<Code> {
    if name == "kayles" { "0.77" } else { name.strip_prefix("octal/")? }.parse().ok()
}

/// A plus joins summands if a game's name follows it, or if it stands between spaces outside all brackets.
pub(crate) fn summands(whole: &str) -> Vec<&str> {
    let (mut summands, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, symbol) in whole.char_indices() {
        let rest = &whole[at + symbol.len_utf8()..];
        match symbol {
            '(' => depth += 1,
            ')' => depth -= 1,
            '+' if names_a_game(rest) || (depth == 0 && stands_alone(&whole[start..at], rest)) => {
                summands.push(&whole[start..at]);
                (start, depth) = (at + 1, 0);
            }
            _ => {}
        }
    }
    summands.push(&whole[start..]);
    summands.into_iter().map(|text| text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')).collect()
}

fn names_a_game(text: &str) -> bool {
    text.trim_start().trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "/.-".contains(c)).starts_with(':')
}

/// A tree's own text may hold sums.
fn stands_alone(before: &str, after: &str) -> bool {
    let is_in_tree = before.trim_start().get(..5).is_some_and(|name| name.eq_ignore_ascii_case("tree:"));
    !is_in_tree && before.ends_with(char::is_whitespace) && after.chars().next().is_none_or(char::is_whitespace)
}

/// The row for a name, and the text after the name's slash.
fn find(name: &str) -> Option<(Listing, &str)> {
    let (game, variant) = name.split_once('/').unwrap_or((name, &name[name.len()..]));
    let is_named = |row: &Listing| {
        row.name.eq_ignore_ascii_case(name) || row.open_name().is_some_and(|row| row.eq_ignore_ascii_case(game))
    };
    Some((games().find(is_named)?, variant))
}

fn unknown(summand: &str, name: &str, summands: usize) -> Fault {
    let cause = match name {
        "" if summand.is_empty() => "a position is missing; write GAME:TEXT, such as nim:3,4,5".into(),
        _ if name.eq_ignore_ascii_case("gdl") => {
            "a game written in GDL is won on goals, so it has no value and no sums".into()
        }
        _ if chess::is_named(summand) && summands > 1 => {
            "chess cannot be in a sum: its positions repeat and it has draws, so it is not a short game".into()
        }
        _ if chess::is_named(summand) => "chess is not a combinatorial game that ends with a last move".into(),
        _ if name.matches('/').count() == 7 => "write a chess position as chess:FEN".into(),
        _ if is_draughts(summand) && summands > 1 => {
            "draughts cannot be in a sum: its kings repeat positions, so it is not a short game".into()
        }
        _ if is_draughts(summand) => "draughts is not a combinatorial game that ends with a last move".into(),
        _ if find(name).is_some() => format!("{name} is not a combinatorial game that ends with a last move"),
        _ => {
            let name: String = name.chars().take(40).collect();
            let advice = nearest_game(&name).map(|game| format!("did you mean {game}? ")).unwrap_or_default();
            format!("unknown game {name:?}; {advice}`plygrid games` lists them")
        }
    };
    Fault::at(summand, cause)
}

fn nearest_game(name: &str) -> Option<&'static str> {
    const LEAST_LIKENESS: f64 = 0.8;
    let likeness = |row: Listing| (strsim::jaro_winkler(&name.to_lowercase(), row.name), row.name);
    let nearest = games().map(likeness).max_by(|one, other| one.0.total_cmp(&other.0))?;
    (nearest.0 >= LEAST_LIKENESS).then_some(nearest.1)
}
