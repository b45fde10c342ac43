//! Octal codes and their moves.

use plygrid_heaps::{Code, nim_values};

fn code(text: &str) -> Code {
    text.parse().unwrap()
}

#[test]
fn codes_print_in_standard_form() {
    for (text, standard) in [(".77", "0.77"), (" 0.0700 ", "0.07"), ("4.", "4.0"), ("4.07", "4.07"), ("0.0", "0.0")] {
        assert_eq!(code(text).to_string(), standard);
        assert_eq!(code(standard), code(text));
    }
}

#[test]
fn bad_codes_name_their_fault() {
    let long = format!("0.{}", "7".repeat(300));
    for (text, fault) in [
        ("0.8", "'8' at place 1"),
        ("0.7.7", "'.' at place 2"),
        (".", "needs digits"),
        ("", "needs a point"),
        ("2.7", "only 0 or 4"),
        (&long, "more than 32 digits"),
    ] {
        let message = text.parse::<Code>().unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn options_follow_the_digits() {
    let options = |text, heap| code(text).options(heap).collect::<Vec<_>>();
    assert_eq!(options("0.77", 5), [(0, 4), (0, 3), (1, 3), (2, 2), (1, 2)]);
    assert_eq!(options("0.123", 1), [(0, 0)]);
    assert_eq!(options("0.123", 2), []);
    assert_eq!(options("4.", 4), [(1, 3), (2, 2)]);
    assert_eq!(options("4.7", 0), []);
}

#[test]
fn kayles_has_its_known_values() {
    assert_eq!(nim_values(&code("0.77"), 16), [0, 1, 2, 3, 1, 4, 3, 2, 1, 4, 2, 6, 4, 1, 2, 7]);
}
