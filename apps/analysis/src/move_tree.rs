//! A game's moves, variations and better lines as HTML that `player.js` can step through.
//!
//! Each move carries the board after it, and the place of the move before it among the game's. The start is place 0.

use plygrid_draughts::{Move, Position};
use plygrid_game::{Game as _, MoveStyle, Notation, Side};
use plygrid_pdn::{Game, Item};
use plygrid_svg::escape;

use super::annotate::SHOWN_PLIES;
use super::review::{Ply, Review, Value, follow, number_of};

/// A point in a line.
#[derive(Clone, Copy)]
struct Point {
    position: Position,
    plies: usize,
    place: usize,
}

struct Writer<'a> {
    review: &'a Review<'a>,
    html: String,
    places: usize,
    /// Whether the next move needs its number even if it is the second of its pair.
    is_after_a_break: bool,
}

/// A letter for each square: `w` or `b`, in upper case for a king, or `.`.
pub(super) fn board(game: &Game, position: &Position) -> String {
    let letters = game.rules().contents(position).into_iter().map(|piece| match piece {
        Some(piece) if piece.side == Side::First => ['w', 'W'][usize::from(piece.is_king)],
        Some(piece) => ['b', 'B'][usize::from(piece.is_king)],
        None => '.',
    });
    letters.collect()
}

impl Writer<'_> {
    /// `judged` is given for a move of the main line.
    fn play(&mut self, from: Point, played: Move, judged: Option<&Ply>, value: Option<&Value>) -> Point {
        let (game, rules) = (self.review.game, self.review.game.rules());
        let (position, plies) = (rules.play(&from.position, played), from.plies + 1);
        let is_numbered = std::mem::take(&mut self.is_after_a_break) || !game.move_number(from.plies).1;
        let number = if is_numbered { number_of(game, plies) + " " } else { String::new() };
        let text = rules.write_move(&from.position, played, MoveStyle::Standard);
        let (class, mark) = judged.and_then(|ply| ply.judgement).map_or(("", ""), |one| (one.name(), one.mark()));
        let score = judged.map(|ply| &ply.value).or(value).map(Value::text).unwrap_or_default();
        self.html += &format!(
            r#"<span class="{class}" title="{score}" data-label="{} {text}{mark}" data-after="{}" data-board="{}">{number}{text}{mark}</span> "#,
            number_of(game, plies),
            from.place,
            board(game, &position),
        );
        self.places += 1;
        Point { position, plies, place: self.places }
    }

    fn aside(&mut self, html: &str) {
        self.html += html;
        self.is_after_a_break = true;
    }

    fn better_line(&mut self, from: Point, moves: &[Move]) {
        self.aside("<small class=\"better\">( ");
        moves.iter().take(SHOWN_PLIES).fold(from, |point, &played| self.play(point, played, None, None));
        self.aside(")</small> ");
    }
}

pub(super) fn moves(review: &Review, start: Position) -> String {
    let mut writer = Writer { review, html: String::new(), places: 0, is_after_a_break: true };
    let start = Point { position: start, plies: 0, place: 0 };
    let (mut before, mut now, mut outer, mut plies) = (start, start, Vec::new(), review.moves.iter());
    if review.moves.is_empty() && !review.start_line.is_empty() {
        writer.better_line(start, &follow(review.game, start.position, &review.start_line).0);
    }
    for (place, item) in review.game.items.iter().enumerate() {
        match item {
            &Item::Move(played) => {
                let judged = if outer.is_empty() { plies.next() } else { None };
                (before, now) = (now, writer.play(now, played, judged, review.values.get(&place)));
                if judged.is_some_and(|ply| review.losing_ply == Some(ply.ply)) {
                    writer.aside("<b class=\"Blunder\">The game is lost from here.</b> ");
                }
                if let Some(ply) = judged.filter(|ply| ply.judgement.is_some()) {
                    writer.better_line(before, &ply.best_moves);
                }
            }
            Item::Open => {
                outer.push((before, now));
                now = before;
                writer.aside("<small>( ");
            }
            Item::Close if let Some(points) = outer.pop() => {
                (before, now) = points;
                writer.aside(")</small> ");
            }
            &Item::Setup(position) => now.position = position,
            // Commands such as clock times are not for reading.
            Item::Comment(text) if !(text.starts_with("[%") && text.ends_with(']')) => {
                writer.aside(&format!("<i>{}</i> ", escape(text)));
            }
            _ => {}
        }
    }
    writer.html
}
