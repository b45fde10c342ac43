//! Every game, as `plygrid games` and the dashboard list it.

use serde_json::{Value, json};

/// Each game's name, family, syntax and an example.
pub fn rows() -> impl Iterator<Item = [&'static str; 4]> {
    plygrid_catalog::games().map(|game| [game.name, game.family, game.syntax, game.example])
}

/// The same as one JSON object.
pub fn to_json() -> Value {
    let game = |[name, family, syntax, example]: [&str; 4]| json!({ "name": name, "family": family, "syntax": syntax, "example": example });
    json!({ "games": Value::from_iter(rows().map(game)) })
}
