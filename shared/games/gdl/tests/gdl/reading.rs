//! The two syntaxes, and the places of errors.

use plygrid_gdl::Description;

use crate::twins::QUARRY;

pub(crate) fn assert_refused(text: &str, place: (usize, usize), cause: &str) {
    let error = Description::parse(text).unwrap_err();
    assert!((error.line, error.column) == place && error.cause.contains(cause), "{error}");
}

fn key(text: &str) -> plygrid_game::Key {
    Description::parse(text).unwrap().key()
}

#[test]
fn the_key_follows_content_only() {
    assert_eq!(key(QUARRY), key(&format!("\u{feff}; more\r\n{}", QUARRY.to_uppercase().replace('\n', " \r\n"))));
    assert_ne!(key(QUARRY), key(&QUARRY.replace("100", "99")));
    assert_ne!(key("(role r) (<= (p ?x) (q ?x ?y))"), key("(role r) (<= (p ?y) (q ?x ?y))"));
}

#[test]
fn both_syntaxes_read_alike() {
    let prolog = ":- dynamic true/1, does/2.\n/* a */ role('r'). % b\n p :- q(X, _, _) ; \\+ s(-1) ; b \\= a.";
    let kif = "(role r) (<= p (or (q ?x ?y ?z) (not (s -1)) (distinct b a)))";
    assert_eq!(key(prolog), key(kif));
}

#[test]
fn infix_gdl_reads_as_kif_does() {
    let infix =
        "% No full stops.\r\nrole(r) q(1,2) q(2,3)\r\np(X) :- q(X,Y) &\r\n ~s(Y) & (t | distinct(X,Y))\r\nt :- p(1)";
    let prolog = "role(r). q(1,2). q(2,3). p(X) :- q(X,Y), \\+ s(Y), (t ; X \\= Y). t :- p(1).";
    assert_eq!(key(infix), key(prolog));
    assert_eq!(key("role(r) p :- ~q | s"), key("(role r) (<= p (or (not q) s))"));
}

#[test]
fn directives_are_skipped_and_other_habits_read() {
    for directive in [
        ":- module(g, []).",
        ":- module(g,\n  [role/1, % the roles.\n   legal/2]).",
        ":- dynamic\n  true/1,\n  does/2.",
        ":- op(700, xfx, =>). :- [lists]. ?- use_module('lib/a.b)'), nl.",
    ] {
        assert_eq!(key(&format!("{directive}\nrole(r).")), key("role(r)."), "{directive}");
    }
    assert_refused(":- module(g, [])\nrole(r).", (2, 1), "expected '.'");
    assert_eq!(key("role(r) p :- role(X) & X!=r"), key("role(r). p :- role(X), X \\= r."));
}

#[test]
fn base_and_input_need_to_be_safe_only_if_they_are_used() {
    assert!(Description::parse("(role r) (base (pile ?n)) (<= (input ?r (go ?x)) (role ?r))").is_ok());
    assert_refused("(role r) (base (pile ?n)) (<= p (not (base a)))", (1, 22), "?n");
}

#[test]
fn what_gdl_lacks_is_refused_by_name() {
    assert_refused("(role r) (role random)", (1, 10), "GDL-II");
    assert_refused("(role r) (<= (SEES r ?x) (true ?x))", (1, 14), "GDL-II");
    assert_refused("role(r). sees(r, all).", (1, 10), "GDL-II");
    for (goal, column) in
        [("Y is X + 1", 26), ("X < 3", 26), ("X =< 3", 26), ("X =:= 3", 26), ("Y = X-1", 29), ("q(X+1)", 27)]
    {
        assert_refused(&format!("role(r). p(X) :- q(X), {goal}."), (1, column), "Prolog arithmetic");
    }
}

#[test]
fn syntax_errors_name_their_place() {
    assert_refused("role(r).\nbase(on(r, a).\n", (2, 14), "the '(' after 'base' at 2:5 is never closed");
    assert_refused("role(r)\np.", (2, 1), "expected '.'");
    assert_refused(":- dynamic p/1\nrole(r).", (2, 1), "expected '.'");
    assert_refused("role(r). /* open", (1, 10), "never closed");
    assert_refused("(role r)\r\n  (init (on a)", (2, 3), "never closed");
    assert_refused("(role r)\n(<= p q\n(<= q s)", (3, 1), "at 2:1 is never closed");
    assert_refused("(role r))", (1, 9), "closes nothing");
    assert_refused("(role r) (p ())", (1, 14), "expected a name");
    assert_refused("(role r) (p \0)", (1, 13), "unexpected character");
}

#[test]
fn faulty_rules_are_refused() {
    assert_refused("", (1, 1), "no role");
    assert_refused("(role r) (legal r)", (1, 10), "takes 2 arguments");
    assert_refused("(role r) (<= (true p) q)", (1, 14), "cannot be");
    assert_refused("(role r) (<= p (not (q ?lost)))", (1, 24), "?lost");
    assert_refused("(role r) (<= (p ?x) (or (q ?x) s))", (1, 17), "?x");
    assert_refused("role(r). p(X) :- q(Y), X \\= Y.", (1, 12), "variable X");
}

#[test]
fn a_fact_may_not_depend_on_its_own_negation() {
    assert_refused("(role r) (<= p (not q)) (<= q (not p))", (1, 21), "not stratified");
    let cycle = "(role r) (<= (w ?x) (true (e ?x ?y)) (not (w ?y))) (init (e a b)) (init (e b a))";
    assert_refused(cycle, (1, 43), "not stratified");
}
