//! What a job has proved of a combinatorial game.

use plygrid_proto::{Outcome, Player, Prospect, Solution};
use serde_json::{Value, json};

use super::result_name;

/// An outcome class in words.
pub fn outcome_meaning(class: &str) -> Option<&'static str> {
    match class {
        "L" => Some("Left wins, whoever starts"),
        "R" => Some("Right wins, whoever starts"),
        "N" => Some("the first player wins"),
        "P" => Some("the second player wins"),
        _ => None,
    }
}

fn player_name(prospect: &Prospect) -> &'static str {
    if prospect.first() == Player::Left { "left" } else { "right" }
}

pub(super) fn add_fields(solution: &Solution, json: &mut Value) {
    let winning = |prospect: &Prospect| {
        (player_name(prospect), json!(if prospect.result() == Outcome::Win { &prospect.moves[..] } else { &[] }))
    };
    json["first"] = json!(solution.prospects.first().map(player_name));
    json["outcome"] = json!((!solution.outcome.is_empty()).then_some(&solution.outcome));
    json["nim_value"] = json!(solution.nim_value);
    json["winning_moves"] = Value::from_iter(solution.prospects.iter().map(winning));
    json["best_moves"] = json!(solution.prospects.first().map_or(&[][..], |prospect| &prospect.moves));
    json["all_moves"] = json!(solution.all_moves);
    if solution.prospects.is_empty() {
        json["score"] = Value::Null;
    }
}

fn result(prospect: &Prospect, has_points: bool) -> String {
    let result = result_name(prospect.result());
    if has_points { format!("{result} with a payoff of {}", prospect.score) } else { result.into() }
}

pub(super) fn verdict(solution: &Solution) -> String {
    let nim_value = solution.nim_value.map_or(String::new(), |value| format!("; nim value {value}"));
    let rest = if solution.is_whole { "" } else { "; the rest is not solved" };
    match (outcome_meaning(&solution.outcome), solution.prospects.first()) {
        (Some(meaning), _) => format!("{}: {meaning}{nim_value}{rest}", solution.outcome),
        (None, Some(prospect)) => {
            let result = result(prospect, solution.has_points);
            format!("{result} for {} moving first{nim_value}{rest}", player_name(prospect))
        }
        (None, None) => "not solved".into(),
    }
}

pub(super) fn rows(solution: &Solution) -> impl Iterator<Item = (&'static str, String)> {
    solution.prospects.iter().map(|prospect| {
        let label = if prospect.first() == Player::Left { "Left" } else { "Right" };
        let by = if prospect.moves.is_empty() { String::new() } else { format!(", by {}", prospect.moves.join(" ")) };
        (label, format!("moving first, {}{by}", result(prospect, solution.has_points)))
    })
}
