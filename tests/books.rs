//! Opening books, through the binary.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::common::{Cluster, Process, eventually, json, parse, plygrid, refused, sequential_score};

const SEARCH: &str = "--depth 3 --exact --eval structure";
const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/book-1");

fn within(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = plygrid(&format!("{arguments} --json"));
    command.current_dir(folder);
    command
}

fn run(folder: impl AsRef<Path>, arguments: &str) -> Value {
    parse(&within(folder, arguments).output().unwrap())
}

/// The value after some moves, from the book's own tree and a search of each leaf along one line.
fn minimax(folder: &Path, position: &str, line: &str) -> i64 {
    let listed = run(folder, &format!("book query b --moves={line}"));
    let moves = listed["moves"].as_array().unwrap();
    assert_eq!(moves.len(), json(&format!("moves {position} --moves={line}"))["moves"].as_array().unwrap().len());
    for (rank, one) in moves.iter().enumerate() {
        let line = format!("{line},{}", one["move"].as_str().unwrap());
        if one["positions"] != 0 {
            assert_eq!(one["score"], -minimax(folder, position, &line), "{line}");
        } else if rank == 0 {
            assert_eq!(
                one["score"],
                -sequential_score(&format!("{position} --moves={line} {SEARCH}")).as_i64().unwrap()
            );
        }
    }
    moves.iter().map(|one| one["score"].as_i64().unwrap()).max().unwrap()
}

#[test]
fn a_book_is_built_extended_and_killed_and_keeps_its_minimax_scores() {
    let cluster = Cluster::with_workers(1);
    for (position, target) in
        [("start", format!("--cluster {}", cluster.url)), ("draughts/russian:start", "--workers 2".into())]
    {
        let folder = tempfile::tempdir().unwrap();
        let build = |more: &str| format!("book build {position} --out b {SEARCH} --positions {more}");
        assert_eq!(run(&folder, &build("5 --sequential"))["positions"], 5);
        assert_eq!(run(&folder, &build(&format!("12 {target}")))["positions"], 12);
        minimax(folder.path(), position, "");

        let size = || fs::metadata(folder.path().join("b")).unwrap().len();
        let (before, killed) = (size(), Process::start(&mut within(&folder, &build("1M --sequential"))));
        eventually("it has saved more", || size() > 4 * before);
        refused(within(&folder, &build("13")), 1, "another build is using");
        drop(killed);
        let saved = run(&folder, "book query b")["positions"].as_u64().unwrap();
        let resumed = run(&folder, &build(&format!("{} --sequential", saved + 3)));
        assert!(saved > 12 && resumed["positions"] == saved + 3, "{resumed}");
        let best = &resumed["moves"][0];
        let after = run(&folder, &format!("book query b --moves {}", best["move"].as_str().unwrap()));
        assert_eq!(best["score"], -after["moves"][0]["score"].as_i64().unwrap());
    }
}

#[test]
fn a_file_that_is_not_this_book_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let build = |arguments: &str| within(&folder, &format!("book build {arguments} --positions 2 --sequential"));
    parse(&build("start --out b --depth 2").output().unwrap());
    let bytes = fs::read(folder.path().join("b")).unwrap();
    fs::write(folder.path().join("short"), &bytes[..bytes.len() - 1]).unwrap();
    fs::write(folder.path().join("notes"), "mine").unwrap();
    for (arguments, cause) in [
        ("start --out b --depth 2 --moves 32-28", "built from another position"),
        ("start --out b --depth 2 --eval material", "built with other settings"),
        ("start --out short --depth 2", "it is damaged"),
        ("start --out notes", "it is not a book"),
        ("chess:start --out other", "a book is for a position of draughts"),
        ("B:W39:B --out other", "already over"),
    ] {
        refused(build(arguments), 2, cause);
    }
    refused(within(&folder, "book query b --moves 32-20"), 2, "cannot play move 1");
    assert!(fs::read(folder.path().join("b")).unwrap() == bytes && fs::read_dir(&folder).unwrap().count() == 3);
}

#[test]
fn a_collection_seeds_a_book_and_its_export_replays() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("g.pdn"), "1. 35-30 16-21 2. 30-25 21-26 3. 40-35 11-16 *").unwrap();
    run(&folder, "book build start --out b --depth 2 --positions 20 --games g.pdn --sequential");
    assert!(run(&folder, "book query b --moves 35-30,16-21,30-25,21-26,40-35,11-16")["moves"][0].is_object());

    run(&folder, "book export b --out b.pdn --out b.html");
    let game = &run(&folder, "replay b.pdn")["games"][0];
    assert_eq!((&game["error"], &game["warnings"]), (&Value::Null, &json!([])));
    let [pdn, page] = ["b.pdn", "b.html"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(pdn.contains("11-16") && pdn.matches("[%eval").count() > 20, "{pdn}");
    assert_eq!(page.matches("data-label=").count() + 1, pdn.matches("[%eval").count());
}

#[test]
fn a_stored_book_opens_and_players_use_it() {
    let listed = json(&format!("book query {GOLDEN}"));
    let best = listed["moves"][0]["move"].as_str().unwrap();
    assert_eq!((&listed["positions"], best), (&json!(20), "32-28"));

    let hub = |lines: &str| {
        let mut child = plygrid("hub").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let book = format!("set-param name=book-file value=\"{GOLDEN}\"\nset-param name=book-margin value=0");
        writeln!(input, "hub\n{book}\ninit\npos start\nlevel depth=1\n{lines}").unwrap();
        let said = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap())).map(Result::unwrap);
        let said = Vec::from_iter(said.take_while(|line| !line.starts_with("done")));
        drop(input);
        child.wait().unwrap();
        said.last().unwrap().clone()
    };
    // Only the book has a depth of 6.
    assert!(hub("go think").contains("depth=6") && hub("go think").contains(best));
    assert!(
        !hub("go analyze").contains("depth=6") && !hub("set-param name=book value=false\ngo think").contains("depth=6")
    );

    let folder = tempfile::tempdir().unwrap();
    let sides = format!("--settings book={GOLDEN},book-margin=0 --opponent self --depth 1");
    run(&folder, &format!("match {sides} --openings start --games 2 --max-moves 2 --pdn m.pdn"));
    assert!(fs::read_to_string(folder.path().join("m.pdn")).unwrap().contains(&format!("1. {best}")));
    refused(plygrid(&format!("match {sides} --variant english")), 2, "needs --variant international");
}
