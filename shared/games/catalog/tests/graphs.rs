//! The forms in which a graph can be written.

mod naive;

use naive::{Naive, outcome};
use plygrid_game::{Game, Notation};

/// Each vertex's closed neighbourhood, which is what a move of Node Kayles deletes.
fn neighbourhoods(graph: &str) -> Vec<u128> {
    let Naive { contest, start, .. } = Naive::read(&format!("nodekayles:{graph}"));
    contest.moves(&start).iter().map(|(_, after)| start.summands[0].1.empty ^ after.empty).collect()
}

fn written(text: &str) -> String {
    let Naive { contest, start, .. } = Naive::read(text);
    contest.write_position(&start)
}

#[test]
fn every_form_gives_the_graph_that_its_edges_do() {
    for (form, edges) in [
        ("path(4)", "0-1,1-2,2-3"),
        ("1x4", "a-b-c-d"),
        ("cycle(4)", "0-1,1-2,2-3,3-0"),
        ("complete(3)", "0-1,1-2,0-2,1-0"),
        ("grid(2,3)", "0,1,2,0-1,1-2,0-3,1-4,2-5,3-4,4-5"),
        ("#.|..", "b,c,d,b-d,c-d,e;#=e"),
        ("graph6(D?{)", "0,1,2,3,0-4,1-4,2-4,3-4"),
        ("graph6(>>graph6<<DQc)", "0,1,2,3,4,0-2,0-4,1-3,3-4"),
        ("random(3,0,1)", "0,1,2"),
        ("random(3,1,1)", "complete(3)"),
        ("\u{feff}# a star; (small)\r\n\r\nhub 1\r\nhub\t2\r\n# end\r\n", "0-1,0-2"),
    ] {
        let shift = usize::from(form.starts_with('#'));
        let found = Vec::from_iter(neighbourhoods(form).iter().map(|cells| cells >> shift));
        assert_eq!(found, neighbourhoods(edges), "{form}");
    }
}

#[test]
fn graph6_reaches_128_vertices() {
    let complete = format!("graph6(~?A?{}{{)", "~".repeat(128 * 127 / 2 / 6));
    assert_eq!(neighbourhoods(&complete), [u128::MAX; 128]);
}

#[test]
fn a_seed_always_gives_the_same_graph() {
    assert_eq!(neighbourhoods("random(6,0.5,7)"), [13, 34, 5, 9, 48, 50]);
    let degrees: u32 = neighbourhoods("random(128,0.25,1)").iter().map(|cells| cells.count_ones() - 1).sum();
    assert!(degrees.abs_diff(128 * 127 / 4) < 250, "{degrees}");
}

#[test]
fn pieces_are_written_as_they_are_read() {
    assert_eq!(written("col:path(5); o=3; X=0,2; #=4"), "col:path(5);X=0,2;O=3;#=4");
    assert_eq!(written("snort:2x2;X=b1"), "snort:.X|..");
    assert_eq!(written("graphnogo:a b\nb a\nb c;O=b"), "graphnogo:a-b,b-c;O=b");
    assert_eq!(written("col:# one vertex\nx"), "col:x,");
}

#[test]
fn each_game_follows_its_own_rule_about_neighbours() {
    let outcomes = ["col", "snort", "fjords", "graphnogo"].map(|game| outcome(&format!("{game}:0-1;X=0")));
    assert_eq!(outcomes, ['R', 'L', 'L', 'P']);
}
