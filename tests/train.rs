//! Training, and the weights that it gives, through the binary.

use std::fs;
use std::path::Path;

use crate::common;
use crate::common::{MIDDLE, json, plygrid, refused};

fn train(folder: &Path, rest: &str) -> String {
    format!("train --out {} --nodes 1 {rest}", folder.display())
}

fn figure(generation: &serde_json::Value, name: &str) -> f64 {
    generation[name].as_f64().unwrap()
}

#[test]
fn training_learns_resumes_and_does_not_depend_on_the_workers() {
    let (one, two) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let whole = json(&train(one.path(), "--games 260,260 --workers 2"));
    let [first, second] = [0, 1].map(|generation| &whole["generations"][generation]);
    assert!(figure(first, "fitted_loss") < figure(first, "structure_loss"), "{first}");
    // The second is fitted to the games of both.
    assert!(figure(second, "positions") > 1.5 * figure(first, "positions"), "{whole}");
    assert!(figure(second, "held_out_loss") > 0.0, "{second}");

    // What an interrupted run leaves: one of the first generation's two batches.
    fs::create_dir(two.path().join("games")).unwrap();
    fs::copy(one.path().join("games/1-00000.json"), two.path().join("games/1-00000.json")).unwrap();
    json(&train(two.path(), "--games 260,260 --sequential"));
    let [weights, again] = [&one, &two].map(|folder| folder.path().join("generation-2.weights"));
    assert!(fs::read(&weights).unwrap() == fs::read(again).unwrap());
    refused(plygrid(&train(two.path(), "--games 260 --seed 2")), 2, "1-00000.json: it is of a run with other settings");

    let search = format!("solve {MIDDLE} --depth 5 --exact");
    let score = |rest: &str| json(&format!("{search} {rest}"))["score"].clone();
    let (own, cluster) = (format!("--weights {}", weights.display()), common::Cluster::with_workers(1));
    assert_ne!(score(&format!("{own} --sequential")), score("--sequential"));
    // The store is warm with the built-in weights' results by then, and must not confuse the two.
    assert_eq!(score(&format!("--cluster {}", cluster.url)), score("--sequential"));
    assert_eq!(score(&format!("{own} --cluster {}", cluster.url)), score(&format!("{own} --sequential")));

    let mut bytes = fs::read(&weights).unwrap();
    bytes[5000] ^= 1;
    fs::write(&weights, bytes).unwrap();
    refused(plygrid(&format!("{search} {own}")), 2, "generation-2.weights: it is damaged");
}

#[test]
fn a_small_board_is_trained_likewise_and_its_weights_suit_no_other_game() {
    let folder = tempfile::tempdir().unwrap();
    let run = json(&train(folder.path(), "--variant russian --games 260"));
    let generation = &run["generations"][0];
    assert!(figure(generation, "fitted_loss") < figure(generation, "structure_loss"), "{run}");
    let solve = |game: &str| format!("solve {game}:start --depth 3 --weights {}", run["weights"].as_str().unwrap());
    assert_eq!(json(&solve("draughts/russian"))["depth"], 3);
    refused(plygrid(&solve("draughts/english")), 2, "the weights are for russian draughts, and this game is english");
    refused(plygrid(&solve("draughts")), 2, "the weights are for russian draughts");
    refused(plygrid(&train(folder.path(), "--games 260")), 2, "it is of a run with other settings");
}

#[test]
fn a_stored_run_is_still_read() {
    let (folder, golden) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden"));
    fs::create_dir(folder.path().join("games")).unwrap();
    fs::copy(golden.join("training-games-1.json"), folder.path().join("games/1-00000.json")).unwrap();
    let fitted = json(&train(folder.path(), "--games 20"))["generations"][0].clone();
    assert_eq!(fitted["positions"], 1428);

    fs::copy(golden.join("training-summary-1.json"), folder.path().join("generation-1.json")).unwrap();
    fs::write(folder.path().join("games/1-00000.json"), "").unwrap();
    assert_eq!(json(&train(folder.path(), "--games 20"))["generations"][0]["positions"], 1422);
}

#[test]
fn stored_weights_still_mean_the_same() {
    let stored = [
        (1, MIDDLE, -13),
        (1, "W:WK26,30,34,12:B1,19,K23,24,6", -99),
        (2, "draughts/english:B:W17,21,22,25,26,29,30,31:B1,2,3,6,7,9,12,14", 19),
        (2, "draughts/english:W:WK10,22,26,30:BK27,3,7,12", 40),
        (3, MIDDLE, 5),
        (3, "W:WK26,30,34,12:B1,19,K23,24,6", -50),
    ];
    for (version, position, score) in stored {
        let search = format!("{position} --depth 3 --exact --weights tests/golden/weights-{version}.weights");
        assert_eq!(common::sequential_score(&search), score);
    }
}

/// The weights are on the command's own shelf alone, so each way to run a search must be handed that.
#[test]
fn named_weights_reach_every_kind_of_search() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("own.weights"), include_bytes!("golden/weights-1.weights")).unwrap();
    fs::write(folder.path().join("one.txt"), "start").unwrap();
    fs::write(folder.path().join("one.pdn"), "1. 32-28 *").unwrap();
    let search = "--depth 2 --table-pieces 0 --weights own.weights";
    let contest = "match --games 2 --depth 1 --max-moves 3 --opponent self:weights=own.weights";
    for arguments in [
        format!("solve start --lines 2 --sequential {search}"),
        format!("solve --batch one.txt --resume journal {search}"),
        format!("analyze one.pdn {search}"),
        format!("check one.pdn {search}"),
        format!("{contest} --sequential"),
        format!("{contest},workers=2 --concurrency 1"),
        format!("{contest},workers=2 --mode sim"),
    ] {
        let output = plygrid(&arguments).arg("--json").current_dir(&folder).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !said.contains("missing"), "{arguments}: {said}");
    }
}
