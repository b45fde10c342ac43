//! `plygrid games`

use plygrid_catalog::COMBINATORIAL_GAMES;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::output::Output;

const DRAUGHTS: [&str; 4] = ["draughts", "board", "start, or a FEN", "draughts:W:W31,33,37:B19,26"];
#[rustfmt::skip]
const SMALL_BOARDS: [[&str; 4]; 3] = [
    ["draughts/english", "board", "start, or a FEN of squares 1 to 32", "draughts/english:B:W18,27:B14"],
    ["draughts/russian", "board", "start, or a FEN of squares a1 to h8", "draughts/russian:W:Wb6:Bc7,f6"],
    ["draughts/brazilian", "board", "start, or a FEN of squares a1 to h8", "draughts/brazilian:W:Wc3:Bd4,d6"],
];
const CHESS: [&str; 4] = ["chess", "board", "start, or a FEN", "chess:kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"];
const GDL: [&str; 4] = ["gdl", "general", "a file of rules, in KIF or Prolog syntax", "gdl:examples/gdl/quarry.kif"];

pub(crate) fn run(output: Output) -> Result<(), Failure> {
    let rows = COMBINATORIAL_GAMES.iter().map(|game| [game.name, game.family, game.syntax, game.example]);
    let (mut games, mut text) = (Vec::new(), String::new());
    for [name, family, syntax, example] in [DRAUGHTS].into_iter().chain(SMALL_BOARDS).chain([CHESS, GDL]).chain(rows) {
        games.push(json!({ "name": name, "family": family, "syntax": syntax, "example": example }));
        text += &format!("{name} ({family})\n    {syntax}\n    plygrid solve '{example}'\n");
    }
    text += "\nLeft plays X and Right plays O; # is a blocked cell. Join short games with \" + \" for their sum.";
    output.print(&json!({ "games": Value::from(games) }), &text)
}
