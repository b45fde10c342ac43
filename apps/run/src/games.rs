//! Every game, as `plygrid games` and the dashboard list it.

use plygrid_catalog::COMBINATORIAL_GAMES;
use serde_json::{Value, json};

const DRAUGHTS: [&str; 4] = ["draughts", "board", "start, or a FEN", "draughts:W:W31,33,37:B19,26"];
#[rustfmt::skip]
const SMALL_BOARDS: [[&str; 4]; 3] = [
    ["draughts/english", "board", "start, or a FEN of squares 1 to 32", "draughts/english:B:W18,27:B14"],
    ["draughts/russian", "board", "start, or a FEN of squares a1 to h8", "draughts/russian:W:Wb6:Bc7,f6"],
    ["draughts/brazilian", "board", "start, or a FEN of squares a1 to h8", "draughts/brazilian:W:Wc3:Bd4,d6"],
];
const CHESS: [&str; 4] = ["chess", "board", "start, or a FEN", "chess:kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"];
const GDL: [&str; 4] = ["gdl", "general", "a file of rules, in KIF or Prolog syntax", "gdl:examples/gdl/quarry.kif"];

/// Each game's name, family, syntax and an example.
pub fn rows() -> impl Iterator<Item = [&'static str; 4]> {
    let combinatorial = COMBINATORIAL_GAMES.iter().map(|game| [game.name, game.family, game.syntax, game.example]);
    [DRAUGHTS].into_iter().chain(SMALL_BOARDS).chain([CHESS, GDL]).chain(combinatorial)
}

/// The same as one JSON object.
pub fn to_json() -> Value {
    let game = |[name, family, syntax, example]: [&str; 4]| json!({ "name": name, "family": family, "syntax": syntax, "example": example });
    json!({ "games": Value::from_iter(rows().map(game)) })
}
