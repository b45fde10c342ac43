//! Tags.

use plygrid_files::{blank_length, decode_text};

/// The start of a user's text, safe to show in a message.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(60)))
}

pub(crate) fn find<'a>(tags: &'a [(String, String)], name: &str) -> Option<&'a str> {
    tags.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether the text begins as a tag with a quoted value does.
pub(crate) fn starts_tag(text: &[u8]) -> bool {
    let Some(text) = text.strip_prefix(b"[") else { return false };
    let name = text.iter().take(64).take_while(|&&byte| is_name(byte)).count();
    name > 0 && text[name..].iter().take(64).find(|&&byte| byte != b' ') == Some(&b'"')
}

/// Reads the tag at the start of `text`. Gives its length, which is that of the line if it is malformed.
pub(crate) fn read(text: &[u8]) -> (usize, Option<(String, String)>) {
    let is_line_end = |at: usize| matches!(text.get(at), None | Some(b'\n' | b'\r'));
    let skip =
        |from: usize, wanted: fn(u8) -> bool| from + text[from..].iter().take_while(|&&byte| wanted(byte)).count();
    // Text copied from a web page has no-break spaces.
    let skip_blanks = |mut at: usize| loop {
        match text[at..] {
            [b' ' | b'\t', ..] => at += 1,
            [0x80..=0xff, ..] if let Some(length) = blank_length(&text[at..]) => at += length,
            _ => break at,
        }
    };
    let name_start = skip_blanks(1);
    let name_end = skip(name_start, is_name);
    let value_start = skip_blanks(name_end);
    let is_named = text.get(name_start).is_some_and(u8::is_ascii_alphabetic);
    let tag = |value: &[u8]| is_named.then(|| (decode_text(&text[name_start..name_end]), decode_text(value)));
    if text.get(value_start) != Some(&b'"') {
        let end = skip(value_start, |byte| !matches!(byte, b']' | b'\n' | b'\r'));
        return if is_line_end(end) { (end, None) } else { (end + 1, tag(text[value_start..end].trim_ascii())) };
    }
    // Only a quote before the bracket ends the value, since many programs do not escape those within it.
    let closes = |quote: usize| Some(skip_blanks(quote + 1)).filter(|&at| text.get(at) == Some(&b']'));
    let (mut value, mut at, mut unescaped) = (Vec::new(), value_start + 1, None);
    while !is_line_end(at) {
        match (text[at], text.get(at + 1)) {
            (b'"', _) if let Some(end) = closes(at) => return (end + 1, tag(&value)),
            (b'\\', Some(&escaped @ (b'"' | b'\\'))) => {
                at += 1;
                unescaped = closes(at).filter(|_| escaped == b'"').map(|end| (end, at)).or(unescaped);
            }
            _ => {}
        }
        value.push(text[at]);
        at += 1;
    }
    // A value such as C:\ only seems to escape its closing quote.
    unescaped.map_or((at, None), |(end, quote)| (end + 1, tag(&text[value_start + 1..quote])))
}

/// A tag as one line of strict PDN.
pub(crate) fn write(name: &str, value: &str) -> String {
    const KNOWN: [&str; 9] = ["Event", "Site", "Date", "Round", "White", "Black", "Result", "GameType", "FEN"];
    let name = KNOWN.into_iter().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name);
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let mut text = match name.chars().next().filter(char::is_ascii_alphabetic) {
        Some(first) => format!("[{}{} \"", first.to_ascii_uppercase(), &name[1..]),
        None => format!("[X{name} \""),
    };
    let mut rest = value.chars().peekable();
    while let Some(c) = rest.next() {
        // The standard has no escape but that of a quote, so a backslash is doubled only where it would seem one.
        if c == '"' || (c == '\\' && matches!(rest.peek(), None | Some('"' | '\\'))) {
            text.push('\\');
        }
        text.push(if c.is_control() && c != '\t' { ' ' } else { c });
    }
    text + "\"]"
}
