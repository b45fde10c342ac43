//! Reading and writing games.

use fastrand::Rng;
use plygrid_cgt::{Follower, GameTree, TooLong, Value, Values};

use crate::random;
use crate::random::Parse;

fn rewritten(text: &str) -> String {
    let mut values = Values::default();
    let value = values.parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    values.write(value).unwrap()
}

#[test]
fn known_games_get_their_usual_names() {
    for (text, name) in [
        ("{|}", "0"),
        ("{|-1}", "-2"),
        ("{1/4|1}", "1/2"),
        ("{-1|-1/2}", "-3/4"),
        ("6/4", "3/2"),
        ("{0,*,*2|0,*,*2,*5}", "*3"),
        ("{1/2|1/2}", "1/2*"),
        ("{0|*}", "^"),
        ("{0|0,*}", "v*"),
        ("{0|^}", "^^*"),
        ("^^^ + *2", "^3*2"),
        ("{-1|-1*}", "-1^"),
        ("{0|v*}", "^<2>"),
        ("{*|v}", "v[2]"),
        ("Pow(^,2)", "^<2>"),
        ("1PowTo(v, 3)*", "1v[3]*"),
        ("^.Pow(3) - v.PowTo(2)", "^[3]"),
        ("{v*,0|vv}", "{0,v*|vv}"),
        ("{Tiny(2)+2,{2|0}|Miny(2),{2|0}}", "{{2|0},2Tiny(2)|{2|0},Miny(2)}"),
        ("+-{{4|+-{{2|0},1},+-1,{0,{1/2|0}|v}},3}", "+-{3,{4|{0,{1/2|0}|v},+-1,+-{1,{2|0}}}}"),
        ("^ + ^<2> + ^<3> + 2*", "2^[3]*"),
        ("{0|{0|-2}}", "Tiny(2)"),
        ("{{1|-1}|-1}", "-1Miny(2)"),
        ("{1/8|-1/8}", "+-1/8"),
        ("{1*|-1*}", "+-(1*)"),
        ("{{2|1}|{-1|-2}}", "+-{2|1}"),
        ("{{2|0},1|-1,{0|-2}}", "+-{1,{2|0}}"),
        ("{1|{{1/2|-1}|{-3/2|-3}}}", "{1|||1/2|-1||-3/2|-3}"),
        (" ↑ + ↑∗ − ↓ ", "^3*"),
        ("1 ± 2", "{3|-1}"),
        ("1+-2", "{3|-1}"),
        ("1 + -2", "-1"),
        ("-(1^) - -1", "v"),
        ("-{ 3 | 1 , * }", "{*|-3}"),
        ("-tiny(1)", "Miny(1)"),
        ("1000000 + *10000 + v1000000", "1000000v1000000*10000"),
        ("{0|*10000}", "^*10001"),
        ("268435455/4294967296", "268435455/4294967296"),
    ] {
        assert_eq!(rewritten(text), name, "{text}");
        assert_eq!(rewritten(name), name);
    }
}

#[test]
fn printing_then_parsing_is_the_identity() {
    for seed in 0..60 {
        let mut values = Values::default();
        for value in random::values(seed, 60, &mut values) {
            let text = values.write(value).unwrap();
            assert_eq!(values.parse(&text), Ok(value), "{text}");
            assert_eq!(rewritten(&text), text);
        }
    }
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let switches = String::from_iter((0..27).map(|power| format!("+-{}", 1 << power)));
    assert!(GameTree::parse(&switches).unwrap_err().cause.contains("too much work"));
    for (text, offset, cause) in [
        ("", 0, "expected a game"),
        ("{0|", 3, "found the end"),
        ("{0,|}", 3, "expected a game"),
        ("{0}", 0, "need a '|'"),
        ("{2|1|0}", 4, "equally long"),
        ("{|||||||||}", 1, "at most 8 bars"),
        ("↑ + x", 6, "found 'x'"),
        ("1 2", 2, "or the end"),
        ("1/3", 2, "power of two"),
        ("1/0", 2, "denominator"),
        ("0.5", 0, "fraction"),
        ("99999999999999999999999", 0, "at most 268435456"),
        ("*16384", 1, "0 to 16383"),
        ("^<0>", 2, "1 to 100"),
        ("{0|on}", 3, "on is a loopy game"),
        ("^<ON>", 2, "on is a loopy game"),
        ("1 + dud", 4, "loopy values are not supported"),
        ("Pow(*,2)", 4, "only their powers"),
        ("Tiny 2", 5, "expected '('"),
        ("268435456 + 1", 10, "limit"),
        ("^1000000 + ^<2>", 9, "limit"),
        (&"{".repeat(100_000), 200, "200 deep"),
        (&"(".repeat(100_000), 200, "200 deep"),
        (&" ".repeat(5_000_000), 0, "bytes long"),
    ] {
        let error = GameTree::parse(text).unwrap_err();
        assert!(error.offset == offset && error.cause.contains(cause), "{text:.30}: {error}");
    }
}

#[test]
fn a_number_that_is_too_fine_voids_the_values() {
    let mut values = Values::default();
    let finest = values.parse("1/4294967296").unwrap();
    values.construct(&[Value::ZERO], &[finest]);
    assert!(values.has_overflowed());
}

#[test]
fn any_text_is_refused_or_reads_back() {
    let pieces = Vec::from_iter("{ { } } | | || , ( ) + - ± 0 1 3 /2 * ^ v <2> [3] Tiny( ↑ é {0|1} {1|*}".split(' '));
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..40_000 {
        let text = String::from_iter((0..rng.usize(1..8)).map(|_| pieces[rng.usize(..pieces.len())]));
        match GameTree::parse(&text) {
            Ok(tree) => {
                assert_eq!(GameTree::parse(&tree.write(tree.root()).unwrap()), Ok(tree), "{text}");
                accepted += 1;
            }
            Err(error) => assert!(text.is_char_boundary(error.offset), "{text}"),
        }
    }
    assert!(accepted > 1000);
}

#[test]
fn the_deepest_text_fits_the_stack() {
    let text = format!("-{}9{}", "{".repeat(200), "|0||0|||0||||0|||||0||||||0|||||||0||||||||0}".repeat(200));
    let tree = GameTree::parse(&text).unwrap();
    assert_eq!(tree.write(tree.root()), Err(TooLong));
    assert!(GameTree::parse(&format!("{text} + *")).unwrap_err().cause.contains("1000 levels"));
}

#[test]
fn huge_values_are_not_written() {
    let mut values = Values::default();
    let (mut wide, mut deep) = (Value::ZERO, values.parse("{9|0}").unwrap());
    for power in 0..20 {
        let gain = values.parse(&(2 << power).to_string()).unwrap();
        let ahead = values.add(wide, gain);
        wide = values.construct(&[ahead], &[wide]);
    }
    for _ in 0..300 {
        deep = values.construct(&[deep], &[Value::ZERO]);
    }
    assert_eq!((values.write(wide), values.write(deep)), (Err(TooLong), Err(TooLong)));
    assert!(!values.has_overflowed());
}

#[test]
fn a_tree_keeps_its_braces() {
    for (text, written) in [
        ("{ -1, -2, -1 | 5 }", "{-1,-2|5}"),
        ("{*|*}", "{*|*}"),
        ("{*|*} + 0", "0"),
        ("-{*,1||2,0|}", "{{|-2,0}|*,-1}"),
        ("Tiny(2)", "{0|{0|-2}}"),
        ("{{|},{0|0}|0}", "^*"),
        ("{*2,0,*|0,*,*2}", "*3"),
    ] {
        let tree = GameTree::parse(text).unwrap();
        assert_eq!(tree.write(tree.root()).unwrap(), written);
    }
    let tree = GameTree::parse("{{1,2|},{2,1|}|}").unwrap();
    assert_eq!(tree.nodes()[1], [vec![Follower::Node(0)], vec![]]);
}
