//! `plygrid tune`, and the margins that it tunes.

use crate::common::{Cluster, MIDDLE, json, plygrid, refused};

#[test]
fn tuning_on_a_cluster_moves_a_setting_the_way_that_wins() {
    let cluster = Cluster::with_workers(2);
    let tuned = json(&format!("tune --vary depth=1..5 --settings tables=0 --games 60 --cluster {}", cluster.url));
    let depth = tuned["values"]["depth"].as_u64().unwrap();
    assert!(depth > 3 && tuned["games"] == 60 && tuned["settings"] == format!("depth={depth}"), "{tuned}");
}

#[test]
fn every_margin_is_tuned_by_default_and_a_match_takes_the_result() {
    let tuned = json("tune --variant russian --games 4 --depth 3 --sequential");
    assert_eq!(tuned["values"].as_object().unwrap().len(), plygrid_search::Margin::ALL.len());
    let settings = tuned["settings"].as_str().unwrap();
    assert_eq!(
        json(&format!("match --settings {settings} --opponent self --games 2 --depth 2 --sequential"))["games"],
        2
    );

    let timed = json("tune --vary overhead=0ms..4ms --vary threads=1..3 --mode sim --games 2 --depth 2 --max-moves 3");
    assert_eq!(
        timed["settings"].as_str().unwrap().split_once("ms,threads=").map(|(key, _)| &key[..9]),
        Some("overhead=")
    );
}

#[test]
fn each_margin_changes_the_search() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("one.txt"), MIDDLE).unwrap();
    let nodes = |settings: &str| {
        let contest = "match --opponent self --games 2 --depth 10 --max-moves 2 --sequential --openings";
        json(&format!("{contest} {} --settings tables=0,{settings}", folder.path().join("one.txt").display()))["plygrid"]["nodes"].clone()
    };
    let usual = nodes("");
    for margin in plygrid_search::Margin::ALL {
        assert_eq!(nodes(&format!("{}={}", margin.name(), margin.usual())), usual);
        for value in [0, margin.most()] {
            assert_ne!(nodes(&format!("{}={value}", margin.name())), usual, "{margin:?} at {value}");
        }
    }
}

#[test]
fn a_range_that_cannot_be_played_is_refused_before_any_game() {
    for (vary, cause) in [
        ("depth=5..5", "two rising whole numbers"),
        ("depth=1.5..4", "two rising whole numbers"),
        ("colour=1..2", "there is no such setting"),
        ("probcut-depth=10..99", "expected 0 to 90"),
        ("depth=1..2 --vary Depth=2..3", "names depth twice"),
        ("threads=1..2", "one thread unless --mode is sim"),
    ] {
        refused(plygrid(&format!("tune --vary {vary}")), 2, cause);
    }
}
