use plygrid_game::{MoveIndex, Score};

use super::*;

type Vote = (Depth, Score, MoveIndex);

fn found((depth, score, first): Vote) -> Finding {
    Finding { depth, is_selective: true, score, line: vec![first], ..Finding::default() }
}

fn panel(votes: &[Vote]) -> Panel {
    let mut panel = Panel::default();
    panel.restart(votes.len());
    for (task, &vote) in (0..).zip(votes) {
        assert_eq!(panel.add(task), Some(task as usize));
        panel.hear(task as usize, found(vote));
    }
    panel
}

#[test]
fn one_voter_with_a_better_move_beats_the_majority() {
    assert_eq!(panel(&[(12, 20, 0), (13, 21, 0), (12, 25, 1)]).finding(), Some(found((12, 25, 1))));
    assert_eq!(panel(&[(12, 20, 0), (13, 21, 1), (12, 21, 2)]).finding(), Some(found((12, 21, 1))));
}

#[test]
fn a_voter_that_lags_has_no_vote_and_a_newcomer_does_not_lower_the_depth() {
    assert_eq!(panel(&[(18, 0, 0), (16, 300, 1)]).finding(), Some(found((16, 300, 1))));
    assert_eq!(panel(&[(18, 0, 0), (15, 300, 1)]).finding(), Some(found((15, 0, 0))));
    assert_eq!(panel(&[(18, 0, 0), (5, 300, 1)]).finding(), Some(found((18, 0, 0))));
}

#[test]
fn a_voter_that_begins_again_keeps_its_place_and_its_vote() {
    let mut panel = panel(&[(9, 0, 0), (9, 40, 1)]);
    assert!(!panel.has_vacancy());
    panel.release(1);
    assert_eq!(panel.place_of(1), None);
    assert_eq!(panel.add(7), Some(1));
    panel.hear(1, found((8, 0, 2)));
    assert_eq!(panel.finding(), Some(found((9, 40, 1))));
}
