//! The text form of an oracle.

use plygrid_heaps::{BuildLimits, MAX_ORACLE_BYTES, Oracle};

const GOLDEN: &str = include_str!("golden/0.351.oracle");

#[test]
fn the_format_is_fixed() {
    let built = Oracle::build(&"0.351".parse().unwrap(), BuildLimits::default(), |_| false);
    assert_eq!(built.oracle.to_string(), GOLDEN);
    assert_eq!(GOLDEN.parse::<Oracle>().unwrap().standing().to_string(), "proved (as its file claims)");
}

#[test]
fn harmless_differences_are_tolerated() {
    let edited = format!("\u{feff}{}", GOLDEN.to_uppercase().replace(' ', " \t").replace('\n', " # note\r\n\r\n"));
    let without_table = GOLDEN.lines().filter(|line| !line.starts_with("sum")).collect::<Vec<_>>().join("\n");
    for text in [edited, without_table] {
        assert_eq!(text.parse::<Oracle>().unwrap().to_string(), GOLDEN);
    }
}

#[test]
fn errors_give_line_and_cause() {
    for (old, new, message) in [
        ("oracle 1", "oracle 2", "line 1: the oracle has version \"2\""),
        ("0.351", "0.381", "line 2: bad octal code"),
        ("proved", "sure", "line 3: the standing \"sure\""),
        ("period 8", "period 0", "line 4: \"0\" is not a number from 1"),
        ("2 from 2\nsymbol B period 2", "999 from 2\nsymbol B period 999", "line 6: the symbols need a table"),
        ("heap 6 A", "heap 6 C", "line 12: \"c\" is not an adder"),
        ("heap 7 :4\n", "", "line 13: expected `heap 7`"),
        ("sum A 1^20", "sum A 1^", "line 19: \"1^\" is not a genus"),
        ("sum 3A+2B 1^13\n", "", "line 29: expected `sum 3A+2B`"),
        ("end\n", "end\nmore", "line 31: text follows `end`"),
    ] {
        let error = GOLDEN.replace(old, new).parse::<Oracle>().unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert!(" ".repeat(MAX_ORACLE_BYTES + 1).parse::<Oracle>().unwrap_err().cause.contains("longer than"));
}

#[test]
fn a_file_cut_short_is_refused() {
    for length in 0..GOLDEN.trim_end().len() {
        assert!(GOLDEN[..length].parse::<Oracle>().is_err(), "{length}");
    }
}
