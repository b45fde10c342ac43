//! The solution of a game written in GDL, from a job's report.

use serde_json::Value;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn short(number: &Value) -> String {
    format!("{:.4}", number.as_f64().unwrap_or_default()).trim_end_matches('0').trim_end_matches('.').into()
}

/// `None` for the report of anything else.
pub(super) fn verdict(report: &Value) -> Option<String> {
    let by_role = list(&report["roles"]).iter().zip(list(&report["goals"]));
    let goals = by_role.map(|(role, goal)| format!("{} {}", text(role), short(goal)));
    let caveat = if report["constant_sum"] == "assumed" { ", constant sum assumed" } else { "" };
    Some(format!("{} ({}{caveat})", Vec::from_iter(goals).join(", "), report["concept"].as_str()?))
}

pub(super) fn rows(report: &Value) -> Vec<(&'static str, String)> {
    let meaning = match text(&report["concept"]) {
        "best-goal" => "the best goal that can be reached, by a shortest plan",
        "minimax" if report["constant_sum"] == "assumed" => {
            "each role can force its goal; --enumerate checks that no ending has another sum"
        }
        "minimax" => "each role can force its goal",
        "mixed" => "each role can force its goal on average, by choosing at random",
        "backward-induction" => {
            "each role takes what is best for itself, and among equals the move that is listed first"
        }
        _ => "what each role can force alone, if all the others see its move and play against it",
    };
    let mut rows = vec![("Meaning", meaning.to_owned())];
    if matches!(text(&report["concept"]), "mixed" | "security") {
        for (role, strategy) in list(&report["roles"]).iter().zip(list(&report["strategies"])) {
            let moves =
                strategy.as_object().into_iter().flatten().map(|(name, chance)| format!("{name} {}", short(chance)));
            rows.push(("Strategy", format!("{}: {}", text(role), Vec::from_iter(moves).join(", "))));
        }
    }
    rows.extend(report["states"].as_u64().map(|states| ("States", states.to_string())));
    let cycle = Vec::from_iter(list(&report["cycle"]).iter().map(text));
    rows.extend((!cycle.is_empty()).then(|| ("Cycle", format!("a state repeats after {}", cycle.join(" ")))));
    rows
}
