//! Rules too large to read, ground or follow end in an error.

use plygrid_gdl::{Description, Overrun};

use crate::reading::assert_refused;
use crate::twins::{legal, machines};

#[test]
fn oversized_text_is_refused() {
    assert_refused(&" ".repeat(800 << 10), (1, 1), "768 KiB");
    assert_refused(&"(f ".repeat(100_000), (1, 301), "nesting");
    assert_refused(&"f(".repeat(100_000), (1, 202), "nesting");
    assert_refused(&format!("p :- {}", "(".repeat(100_000)), (1, 106), "nesting");
    assert_refused(&format!("(p {})", "a ".repeat(70_000)), (1, 1), "4096 symbols");
    let ors = "(or (a ?x) (b ?y)) ".repeat(80);
    assert_refused(&format!("(<= p {ors})"), (1, 1), "with 'or' expanded");
}

/// The overrun in asking for `(p ?x)`, after which the reasoner must still work.
fn overrun(rules: &str) -> Overrun {
    let description = Description::parse(&format!("(role r) (<= (legal r ?x) (p ?x)) {rules}")).unwrap();
    let mut reasoner = machines(&description)[0].reasoner();
    let start = reasoner.initial().unwrap();
    let error = legal(&mut reasoner, &start, 0).unwrap_err();
    assert_eq!(reasoner.is_terminal(&start), Ok(false));
    error
}

#[test]
fn runaway_rules_overrun() {
    assert_eq!(overrun("(p 0) (<= (p (s ?x)) (p ?x))"), Overrun::TermDepth);
    assert_eq!(overrun("(p 0) (<= (p (s ?x ?x)) (p ?x))"), Overrun::TermDepth);
    let chain: String = (0..5000).map(|n| format!("(<= (q{n} ?x) (q{} ?x))", n + 1)).collect();
    assert_eq!(overrun(&format!("(<= (p ?x) (q0 ?x)) {chain}")), Overrun::Nesting);
    let numbers: String = (0..100).map(|n| format!("(n {n})")).collect();
    // Wide terms fill the memory sooner.
    let product = format!("(<= (p (f ?a ?b ?c {})) (n ?a) (n ?b) (n ?c))", "0 ".repeat(500));
    assert_eq!(overrun(&(numbers + &product)), Overrun::Facts);
}

#[test]
fn a_game_that_cannot_be_grounded_is_interpreted() {
    let rules = "(role r) (init (n 0)) (legal r up) (<= (next (n (s ?x))) (true (n ?x)))
        (<= terminal (true (n (s (s 0)))))";
    let [machine, _] = machines(&Description::parse(rules).unwrap());
    assert!(!machine.is_circuit());
    assert_eq!(machine.reasoner().playouts(5, 0), Ok(10));
}
