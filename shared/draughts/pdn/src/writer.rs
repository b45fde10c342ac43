//! Strict PDN 3.0.

use std::fmt::{self, Display, Formatter};

use plygrid_draughts::{Position, Variant};
use plygrid_game::{Game as _, MoveStyle, Notation};

use crate::replay::meaning;
use crate::{Game, Item, game_type, tags};

const LINE_WIDTH: usize = 79;

/// The text, changed only where it could end its comment or pass for another game.
pub(crate) fn as_comment(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), " ");
    let text = text.trim();
    if text.contains('}') || text.contains("\n[") { text.replace('{', "(").replace('}', ")") } else { text.into() }
}

/// A win is 2-0 on the large board, and 1-0 on the small one.
fn in_form_of(variant: Variant, result: &str) -> &str {
    match (variant, meaning(result)) {
        (Variant::International, "1-0") => "2-0",
        (Variant::International, "0-1") => "0-2",
        (Variant::International, "1/2-1/2") => "1-1",
        (_, result) => result,
    }
}

/// A time control with each fraction rounded up, if it has any.
fn in_whole_seconds(control: &str) -> Option<String> {
    const SIGNS: [char; 4] = ['+', '/', ':', '*'];
    let round = |part: &str| {
        let (number, sign) = part.split_at(part.find(SIGNS).unwrap_or(part.len()));
        let seconds = number.parse::<f64>().ok().filter(|_| number.contains('.'));
        seconds.map_or(part.to_owned(), |seconds| format!("{}{sign}", seconds.ceil()))
    };
    Some(control.split_inclusive(SIGNS).map(round).collect()).filter(|whole| whole != control)
}

impl Game {
    /// The tags as given, with a `Result`, `GameType` and `FEN` that say what the game is.
    fn strict_tags(&self) -> Vec<(String, String)> {
        let mut tags = self.tags.clone();
        let mut set = |name: &str, value: String| match tags.iter_mut().find(|tag| tag.0.eq_ignore_ascii_case(name)) {
            Some(tag) => tag.1 = value,
            None => tags.push((name.into(), value)),
        };
        match (&self.result, self.variant.filter(|_| self.tag("ResultFormat").is_none())) {
            (Some(result), Some(variant)) => set("Result", in_form_of(variant, result).into()),
            (Some(result), None) => set("Result", result.clone()),
            (None, _) if self.tag("Result").is_some_and(|tag| tag.trim() == "-") => set("Result", "*".into()),
            (None, _) => {}
        }
        for (name, value) in self.tags.iter().filter(|(name, _)| name.starts_with("TimeControl")) {
            if let Some(whole) = in_whole_seconds(value) {
                set(name, whole);
                set(&format!("Exact{name}"), value.clone());
            }
        }
        let is_stated = |variant| self.tag("GameType").is_some_and(|tag| game_type::fits(tag, variant));
        if let Some(variant) = self.variant.filter(|&variant| !is_stated(variant)) {
            set("GameType", game_type::number(variant).to_string());
        }
        if let Some(start) = self.start.filter(|&start| start != self.rules().start() || self.tag("FEN").is_some()) {
            let fen = self.rules().write_position(&start);
            let is_unknown = self.tag("FEN").is_some_and(|tag| tag.starts_with('?')) && self.ending().0 == 0;
            set("FEN", if is_unknown { format!("?{}", &fen[1..]) } else { fen });
        }
        tags
    }
}

/// A position and the number of its move.
#[derive(Clone, Copy)]
struct Place {
    position: Position,
    number: usize,
}

/// Words in lines of a readable length.
#[derive(Default)]
struct Page {
    text: String,
    column: usize,
}

impl Page {
    fn word(&mut self, word: &str) {
        if self.column > 0 && !self.text.ends_with('(') {
            let fits = self.column + 1 + word.lines().next().unwrap_or_default().len() < LINE_WIDTH;
            self.attach(if fits { " " } else { "\n" });
        }
        self.attach(word);
    }

    fn attach(&mut self, text: &str) {
        self.text += text;
        self.column = text.rfind('\n').map_or(self.column + text.len(), |at| text.len() - at - 1);
    }
}

/// The game, its terminator and a blank line, so that games can be written one after another.
impl Display for Game {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (rules, tags, mut page) = (self.rules(), self.strict_tags(), Page::default());
        tags.iter().try_for_each(|(name, value)| writeln!(out, "{}", tags::write(name, value)))?;
        let mut now = Place { position: self.start.unwrap_or_else(|| rules.start()), number: self.move_number(0).0 };
        let (mut before_last, mut outer, mut follows_move) = (now, Vec::new(), false);
        for item in &self.items {
            match item {
                &Item::Move(played) => {
                    let is_second = self.moves_second(&now.position);
                    let text = rules.write_move(&now.position, played, MoveStyle::Standard);
                    page.word(&match (is_second, follows_move) {
                        (false, _) => format!("{}. {text}", now.number),
                        (true, false) => format!("{}... {text}", now.number),
                        (true, true) => text,
                    });
                    before_last = now;
                    now.position = rules.play(&now.position, played);
                    now.number += usize::from(is_second);
                }
                Item::Strength(marks) => page.attach(marks),
                Item::Nag(glyph) => page.word(&format!("${glyph}")),
                Item::Comment(text) => page.word(&format!("{{{}}}", as_comment(text))),
                Item::Open => {
                    outer.push((now, before_last));
                    now = before_last;
                    page.word("(");
                }
                Item::Close => {
                    (now, before_last) = outer.pop().unwrap_or((now, before_last));
                    page.attach(")");
                }
                &Item::Setup(position) => {
                    (now.position, before_last) = (position, Place { position, ..now });
                    page.word(&format!("/FEN \"{}\"/", rules.write_position(&position)));
                }
            }
            follows_move =
                matches!(item, Item::Move(_)) || (follows_move && matches!(item, Item::Strength(_) | Item::Nag(_)));
        }
        page.word("*");
        write!(out, "{}{}\n\n", if tags.is_empty() { "" } else { "\n" }, page.text)
    }
}
