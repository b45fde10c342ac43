//! Whole games.

use std::collections::HashSet;

use plygrid_gdl::{Description, Machine, Move, Overrun, Reasoner, State};

use crate::twins::{QUARRY, SMUGGLER, assert_agree, legal, reasoners};

#[test]
fn the_types_can_cross_threads() {
    fn shared<T: Send + Sync>() {}
    fn sent<T: Send>() {}
    shared::<(Machine, State, Move, Description)>();
    sent::<Reasoner>();
    assert_eq!(size_of::<State>(), 32);
}

#[test]
fn circuit_and_interpreter_agree_on_the_examples() {
    for text in [QUARRY, SMUGGLER] {
        assert!(Description::parse(text).unwrap().warnings().is_empty());
        assert!((0..20).all(|seed| assert_agree(text, 60, seed)));
    }
}

#[test]
fn every_end_of_the_examples_shares_out_100() {
    for text in [QUARRY, SMUGGLER] {
        let [mut reasoner, _] = reasoners(text);
        let mut waiting = vec![reasoner.initial().unwrap()];
        let mut seen = HashSet::new();
        while let Some(state) = waiting.pop() {
            if reasoner.is_terminal(&state).unwrap() {
                let goals = [0, 1].map(|role| reasoner.goals(&state, role).unwrap()).concat();
                assert!(goals == [0, 100] || goals == [100, 0]);
                continue;
            }
            let [firsts, seconds] = [0, 1].map(|role| legal(&mut reasoner, &state, role).unwrap());
            assert!(!firsts.is_empty() && !seconds.is_empty());
            for joint in firsts.iter().flat_map(|first| seconds.iter().map(|second| [first.clone(), second.clone()])) {
                waiting.extend(reasoner.next(&state, &joint).ok().filter(|next| seen.insert(next.clone())));
            }
        }
        assert_eq!(seen.iter().map(State::key).collect::<HashSet<_>>().len(), seen.len());
    }
}

#[test]
fn keys_do_not_depend_on_earlier_questions() {
    let child_key = |reasoner: &mut Reasoner| {
        let start = reasoner.initial().unwrap();
        let joint = [0, 1].map(|role| legal(reasoner, &start, role).unwrap().pop().unwrap());
        reasoner.next(&start, &joint).unwrap().key()
    };
    for (mut fresh, mut used) in reasoners(QUARRY).into_iter().zip(reasoners(QUARRY)) {
        used.playouts(20, 7).unwrap();
        assert_eq!(child_key(&mut fresh), child_key(&mut used));
    }
}

#[test]
fn playouts_are_uniform() {
    // The smuggler sails with probability 1/2 each night, so a game lasts 1 + 1/2 + 1/4 plies on average.
    for mut reasoner in reasoners(SMUGGLER) {
        let changes = reasoner.playouts(20_000, 3).unwrap();
        assert!(changes.abs_diff(35_000) < 500, "{changes}");
        assert_eq!(reasoner.playouts(20_000, 3), Ok(changes));
    }
}

#[test]
fn playouts_end_even_if_the_game_does_not() {
    for (rules, changes) in [("(role r) (legal r on)", 3 * 4096), ("(role r)", 0)] {
        assert_eq!(reasoners(rules).map(|mut reasoner| reasoner.playouts(3, 0)), [Ok(changes); 2]);
    }
}

#[test]
fn a_joint_move_must_fit() {
    let [mut circuit, mut interpreter] = reasoners(SMUGGLER);
    let start = circuit.initial().unwrap();
    let own = legal(&mut circuit, &start, 0).unwrap();
    assert_eq!(circuit.next(&start, &own), Err(Overrun::Foreign));
    assert_eq!(circuit.next(&start, &own[..1]), Err(Overrun::Foreign));
    assert_eq!(interpreter.next(&State::default(), &own), Err(Overrun::Foreign));
}
