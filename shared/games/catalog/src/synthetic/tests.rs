use std::collections::HashMap;

use plygrid_game::{MoveStyle, Notation};
use plygrid_search::Method;

use super::*;

fn problem(text: &str) -> std::sync::Arc<dyn plygrid_search::Problem> {
    crate::load(&Setup { position: &format!("synthetic:{text}"), ..Setup::default() }).unwrap()
}

fn level(tree: &Tree, depth: u8) -> Vec<Node> {
    let below = |node: Node| tree.moves(&node).into_iter().map(move |index| tree.play(&node, index));
    (0..depth).fold(vec![tree.root()], |nodes, _| nodes.into_iter().flat_map(below).collect())
}

#[test]
fn perfect_ordering_gives_the_minimal_tree_of_knuth_and_moore() {
    for (branching, depth) in [(2u64, 9u32), (3, 7), (5, 6), (8, 5), (20, 4)] {
        let minimal = branching.pow(depth.div_ceil(2)) + branching.pow(depth / 2) - 1;
        let leaves = |ordering: f64| {
            let problem =
                problem(&format!("branching={branching},ordering={ordering},transpositions=0.3,seed={depth}"));
            problem.census(depth as u8, Method::AlphaBeta).unwrap().leaves
        };
        assert_eq!(leaves(1.0), minimal);
        assert!(leaves(0.5) > minimal);
    }
}

#[test]
fn the_first_move_is_best_as_often_as_was_asked() {
    let (tree, _) = text::read("branching=6,ordering=0.7").unwrap();
    let nodes = level(&tree, 5);
    let first_is_best = nodes.iter().filter(|node| tree.play(node, 0).value == -node.value).count();
    assert!((first_is_best as f64 / nodes.len() as f64 - 0.7).abs() < 0.02);
}

#[test]
fn commuting_moves_make_transpositions_and_none_come_without_them() {
    let distinct = |rate: f64| {
        let (tree, _) = text::read(&format!("branching=6,transpositions={rate}")).unwrap();
        HashMap::<_, _>::from_iter(level(&tree, 6).into_iter().map(|node| (tree.key(&node), node))).len()
    };
    // Three moves by each side, in any order: 56 multisets each.
    assert_eq!((distinct(0.0), distinct(1.0)), (6usize.pow(6), 56 * 56));
    assert!(distinct(0.9) < distinct(0.6) && distinct(0.6) < distinct(0.0));
}

#[test]
fn every_node_reads_back_and_the_cost_changes_no_value() {
    let (tree, _) = text::read("branching=3,transpositions=0.5,seed=7").unwrap();
    for node in (0..4).flat_map(|depth| level(&tree, depth)) {
        let written = tree.write_position(&node);
        assert_eq!(tree.key(&text::read(&written["synthetic:".len()..]).unwrap().1), tree.key(&node));
    }
    let score = |text| problem(text).census(4, Method::Minimax).unwrap().score;
    assert_eq!(score("ordering=0.2,cost=9"), score("ordering=0.2"));
    assert_eq!(problem(" Branching = 3 ").moves(MoveStyle::Standard), ["1", "2", "3"]);
}

#[test]
fn a_bad_tree_is_refused_with_its_key() {
    for (text, cause) in [
        ("branching=0", "branching must be a number from 1 to 1000"),
        ("ordering=NaN", "ordering must be"),
        ("seed=1,seed=2", "seed is given twice"),
        ("width=3", "unknown key width"),
        ("node=1/2/-2147483648/3", "node must be"),
        ("height=2,node=1/2/0/3", "node must be"),
    ] {
        assert!(text::read(text).unwrap_err().contains(cause), "{text}");
    }
}
