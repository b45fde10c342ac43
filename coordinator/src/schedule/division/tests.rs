use std::sync::Arc;

use plygrid_proto::{JobSpec, path_from_wire};

use super::*;

fn problem(position: &str) -> Arc<dyn Problem> {
    JobSpec { position: position.into(), time_us: Some(1000), ..JobSpec::default() }.load().unwrap()
}

fn started(before: &Division, problem: &dyn Problem, seats: usize) -> Division {
    let mut division = before.anew(problem, seats).unwrap();
    (0..division.portions.len() as u64).for_each(|task| division.start(task));
    division
}

fn found(depth: Depth, score: Score, first: MoveIndex) -> Finding {
    Finding { depth, is_selective: true, score, line: vec![first], ..Finding::default() }
}

/// A made-up game: each line of `PLIES` moves has a score, by its hash.
fn minimax(problem: &dyn Problem, path: &[MoveIndex]) -> Score {
    const PLIES: usize = 4;
    if path.len() == PLIES {
        return path.iter().fold(17, |hash, &index| (hash * 31 + Score::from(index) * 7) % 41) - 20;
    }
    let moves = problem.children(path, 1, Horizon::Selective).unwrap().len() as MoveIndex;
    (0..moves).map(|index| -minimax(problem, &[path, &[index]].concat())).max().unwrap()
}

#[test]
fn the_portions_of_any_division_add_up_to_minimax() {
    let (problem, mut division) = (problem("draughts:start"), Division::default());
    for seats in [1, 2, 5, 9, 12, 3, 16, 4] {
        division = started(&division, &*problem, seats);
        assert_eq!(division.portions.len(), seats);
        for task in 0..seats as u64 {
            assert_eq!(division.finding(), None);
            let portion = division.portion_of(task).unwrap();
            let path = path_from_wire(&portion.path);
            let value = |index| (-minimax(&*problem, &[&path[..], &[index]].concat()), index);
            let (score, best) = path_from_wire(&portion.moves).into_iter().map(value).max().unwrap();
            division.hear(task, found(4 - path.len() as Depth, score, best), false);
        }
        let Finding { depth, score, line, .. } = division.finding().unwrap();
        assert_eq!((depth, score), (4, minimax(&*problem, &[])), "{seats}");
        assert_eq!(-minimax(&*problem, &line[..1]), score);
    }
}

#[test]
fn a_move_that_is_far_ahead_is_divided_and_the_others_share_a_portion() {
    let problem = problem("draughts:start");
    let mut flat = started(&Division::default(), &*problem, 9);
    for task in 0..9 {
        let index = flat.portion_of(task).unwrap().moves[0] as MoveIndex;
        flat.hear(task, found(8, if index == 4 { 100 } else { 0 }, index), false);
    }
    let paths = Vec::from_iter(flat.anew(&*problem, 4).unwrap().portions.into_iter().map(|portion| portion.path));
    assert_eq!(paths.iter().filter(|path| path.first() == Some(&4)).count(), 3, "{paths:?}");
}

#[test]
fn portions_take_turns_on_too_few_threads() {
    let mut division = started(&Division::default(), &*problem("draughts:start"), 2);
    division.hear(0, found(6, 0, 0), false);
    division.release(0);
    assert_eq!([7, 8].map(|depth| division.hear(1, found(depth, 0, 1), false)), [false, true]);
    division.release(1);
    division.start(2);
    // It has the shallower one, and catching up displaces nothing.
    assert!(!division.hear(2, found(3, 50, 0), false));
    assert_eq!(division.finding().map(|finding| (finding.depth, finding.score)), Some((6, 0)));
}
