//! `plygrid graph` through the binary.

use std::fs;

use serde_json::{Value, json};

use crate::common::{json, parse, plygrid, refused};

fn list<'a>(graph: &'a Value, field: &str) -> &'a [Value] {
    graph[field].as_array().unwrap()
}

fn best_moves(graph: &Value) -> Vec<&str> {
    list(graph, "edges").iter().filter(|edge| edge["best"] == true).map(|edge| edge["move"].as_str().unwrap()).collect()
}

#[test]
fn every_inner_value_is_the_minimax_of_its_children() {
    for (position, depth) in [
        ("draughts:W:W27,28,33:B17,18,19", 3),
        ("chess:8/k1P5/8/1K6/8/8/8/8_w", 2),
        ("domineering:3x3", 3),
        ("nim:1,3 --misere --first right", 4),
        ("flume:2x2", 4),
    ] {
        let graph = json(&format!("graph {position} --depth {depth} --time 1m"));
        let nodes = list(&graph, "nodes");
        let score = |id: &Value| nodes[id.as_u64().unwrap() as usize]["score"].as_i64().unwrap();
        for node in nodes.iter().filter(|node| node["ply"] != depth && node["ended"] == false) {
            let leaving = list(&graph, "edges").iter().filter(|edge| edge["from"] == node["id"]);
            // A win is one ply further off from the parent.
            let scores = leaving.map(|edge| score(&edge["to"])).map(|score| score - score / 29_000);
            let best = if node["mover"] == "White" || node["mover"] == "Left" { scores.max() } else { scores.min() };
            assert_eq!(best, node["score"].as_i64(), "{position}: {node}");
        }
        assert!(best_moves(&graph).len() >= 2, "{position}");
    }
}

#[test]
fn the_best_line_is_marked_and_a_late_value_is_not_guessed() {
    let mate = json("graph chess:8/k1P5/2K5/8/8/8/8/8_w --depth 3");
    assert_eq!(mate["nodes"][0]["value"], "White wins in 3 plies");
    assert_eq!(best_moves(&mate), ["c8=R", "Ka6", "Ra8#"]);
    let late = &json("graph clobber:6x6 --depth 0 --time 1ms")["nodes"][0];
    assert_eq!((&late["value"], &late["score"]), (&json!("?"), &Value::Null));
}

#[test]
fn merging_joins_equal_positions_whatever_their_clocks() {
    let count = |arguments: &str| list(&json(&format!("graph {arguments}")), "nodes").len();
    assert_eq!((count("nim:3 --depth 3"), count("nim:3 --depth 3 --merge")), (8, 6));
    let graph = json("graph chess:k7/p7/8/8/8/8/P7/K7_w --depth 5 --merge");
    let bare = |node: &Value| node["position"].as_str().unwrap().rsplitn(3, ' ').last().unwrap().to_owned();
    let positions = std::collections::HashSet::<_>::from_iter(list(&graph, "nodes").iter().map(bare));
    assert_eq!(positions.len(), list(&graph, "nodes").len());
    assert!(list(&graph, "edges").iter().any(|edge| edge["to"] == 0), "the kings can come home");
}

#[test]
fn a_line_or_a_recorded_game_is_drawn_state_by_state() {
    let game = json("graph --game tests/data/kasparov-carlsen.pgn");
    assert_eq!((list(&game, "nodes").len(), &game["edges"][40]["move"]), (42, &json!("b7")));
    let line = parse(&plygrid("graph chess:start --json --line").arg("1. f3 e5 2.g4 d8h4").output().unwrap());
    assert_eq!((&line["nodes"][4]["value"], &line["edges"][3]["best"]), (&json!("Black wins"), &json!(true)));
}

#[test]
fn a_users_text_stays_text_in_both_formats() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.pgn"), "1. d4 *\n[Event \"<b>&amp; \\\"\\\\N\u{1}\"]\n1. e4 *").unwrap();
    let mut command = plygrid("graph --game a.pgn --number 2 --out a.svg --out a.dot");
    assert!(command.current_dir(&folder).output().unwrap().status.success());
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("a.svg").contains("&lt;b&gt;&amp;amp; &quot;\\N\\u0001") && !read("a.svg").contains("<b>"));
    assert!(read("a.dot").contains(r#"<b>&amp;amp; \"\\N\\u0001"#));
    assert!(plygrid("graph nim:1").output().unwrap().stdout.starts_with(b"digraph"));
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    refused(plygrid("graph chess:start --depth 3"), 2, "limit of 1000; use --depth 2");
    refused(plygrid("graph nim:1 --out tree.png"), 2, ".svg or .dot");
    refused(plygrid("graph chess:start --line e4,e4"), 2, "move 2");
    refused(plygrid("graph --game tests/data/kasparov-carlsen.pgn --number 2"), 2, "no game 2; the last is 1");
}
