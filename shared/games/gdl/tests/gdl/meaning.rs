//! Rules whose meaning a naive reasoner gets wrong.

use plygrid_gdl::{Description, Overrun};

use crate::twins::{legal, reasoners};

/// Checks the moves of the role `r` at the start.
fn assert_moves(rules: &str, expected: &str) {
    for mut reasoner in reasoners(&format!("(role r) {rules}")) {
        let start = reasoner.initial().unwrap();
        let moves: Vec<_> = legal(&mut reasoner, &start, 0).unwrap().iter().map(|m| reasoner.write_move(m)).collect();
        assert_eq!(moves.join(" "), expected, "{rules}");
    }
}

#[test]
fn tests_wait_for_their_variables_and_warn() {
    let rules = "(n 1) (n 2) (init (on 1)) (<= (legal r ?x) (not (true (on ?x))) (n ?x))";
    assert_moves(rules, "2");
    let description = Description::parse(&format!("(role r)\n{rules}")).unwrap();
    assert!(matches!(description.warnings(), [only] if only.starts_with("2:49:") && only.contains("?x")));
}

#[test]
fn moves_are_merged_and_ordered_by_the_rules_alone() {
    assert_moves("(legal r b) (legal r 10) (<= (legal r b) (role r)) (legal r 9) (<= (legal r (a)))", "9 10 a b");
}

#[test]
fn or_takes_any_number_of_branches() {
    assert_moves("(a 1) (b 2) (c 3) (<= (legal r ?x) (or (a ?x) (b ?x) (c ?x))) (<= (legal r no) (or))", "1 2 3");
    assert_moves("(a 1) (a 2) (a 3) (b 2) (<= (legal r ?x) (a ?x) (not (or (b ?x) (not (distinct ?x 3)))))", "1");
}

#[test]
fn many_ors_do_not_multiply() {
    let ors = "(or (true (on ?x)) (not (b ?x)))".repeat(40);
    assert_moves(&format!("(a 1) (a 2) (a 3) (b 1) (b 2) (init (on 1)) (<= (legal r ?x) (a ?x) {ors})"), "1 3");
}

#[test]
fn base_and_input_are_not_trusted() {
    assert_moves("(base other) (input r other) (init (r)) (<= (legal r go) (true r))", "go");
}

#[test]
fn init_may_be_derived_and_keywords_may_be_asked() {
    assert_moves("(n 1) (<= (init (on ?x)) (n ?x)) (<= (legal r (f ?x)) (init ?x) (not terminal))", "(f (on 1))");
}

#[test]
fn a_loop_through_the_state_does_not_support_itself() {
    let rules = "(role r) (init (wire a b)) (init (wire b c)) (init (wire c b)) (legal r cut) (live a)
        (<= (live ?y) (live ?x) (true (wire ?x ?y)))
        (<= (next (wire ?x ?y)) (true (wire ?x ?y)) (distinct ?x a))
        (<= terminal (not (live c)))";
    for mut reasoner in reasoners(rules) {
        let start = reasoner.initial().unwrap();
        let cut = legal(&mut reasoner, &start, 0).unwrap();
        let end = reasoner.next(&start, &cut).unwrap();
        assert_eq!([&start, &end, &start].map(|state| reasoner.is_terminal(state).unwrap()), [false, true, false]);
        assert_eq!(reasoner.playouts(100, 1), Ok(100));
    }
}

#[test]
fn a_relation_may_negate_itself_if_no_fact_does() {
    let takes = "(move 3 2) (move 2 1) (move 1 0) (<= (legal r ?x) (win ?x))";
    assert_moves(&format!("{takes} (<= (win ?x) (move ?x ?y) (not (win ?y)))"), "1 3");
    assert_moves(&format!("{takes} (init on) (<= (win ?x) (not (win ?y)) (true on) (move ?x ?y))"), "1 3");
}

#[test]
fn all_goals_are_given_in_order() {
    let rules = "(role r) (role s) (role t) (goal r 20) (goal t lots)
        (<= (goal r 0) (true bad)) (<= (goal r 100) (not (goal r 0)))";
    for mut reasoner in reasoners(rules) {
        let start = reasoner.initial().unwrap();
        assert_eq!(start, Default::default());
        let goals = [0, 1, 2, 3].map(|role| reasoner.goals(&start, role));
        assert_eq!(goals, [Ok(vec![20, 100]), Ok(vec![]), Err(Overrun::GoalValue), Err(Overrun::Foreign)]);
    }
}

#[test]
fn long_recursion_needs_no_stack() {
    let chain: String = (0..5000).map(|n| format!("(succ {n} {})", n + 1)).collect();
    let rules = "(init go) (<= (far 5000) (true go)) (<= (far ?x) (succ ?x ?y) (far ?y)) (<= (legal r on) (far 0))";
    assert_moves(&(chain + rules), "on");
}
