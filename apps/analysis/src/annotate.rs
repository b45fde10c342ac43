//! The games again, with scores, marks and better lines among their own comments.

use std::collections::BTreeMap;
use std::io::{self, Write};

use plygrid_draughts::Move;
use plygrid_pdn::{Game, Item};

use super::Analysis;
use super::review::{Review, Value, follow};

/// The end of a long line is the least certain, and nobody reads it.
pub(super) const SHOWN_PLIES: usize = 12;

fn score_command(value: Value) -> String {
    format!("[%eval {},{}]", value.text(), value.depth)
}

fn variation(moves: &[Move], value: Value) -> Vec<Item> {
    let moves = moves.iter().take(SHOWN_PLIES).copied().map(Item::Move);
    [Item::Open].into_iter().chain(moves).chain([Item::Comment(score_command(value)), Item::Close]).collect()
}

pub(super) fn annotated(review: &Review, settings: &str) -> Game {
    let mut game = review.game.clone();
    if let Some(cause) = &review.error {
        game.items.push(Item::Comment(format!("Not analysed: {cause}")));
        return game;
    }
    if game.tag("Annotator").is_none() {
        game.tags.push(("Annotator".into(), format!("plygrid {}", env!("CARGO_PKG_VERSION"))));
    }
    game.tags.retain(|(name, _)| name != "PlygridSettings");
    game.tags.push(("PlygridSettings".into(), settings.into()));

    // Each is for the place before which it goes. A mark follows a move's own, and a remark follows its comments.
    let mut added = BTreeMap::<usize, Vec<Item>>::new();
    let after = |item: usize, is_passed: fn(&Item) -> bool| {
        item + 1 + game.items[item + 1..].iter().take_while(|item| is_passed(item)).count()
    };
    let comments_end = |item| after(item, |item| matches!(item, Item::Strength(_) | Item::Nag(_) | Item::Comment(_)));
    let unmarked = review.moves.iter().filter(|ply| ply.judgement.is_none()).map(|ply| (&ply.item, &ply.value));
    for (&item, &value) in unmarked.chain(&review.values) {
        added.insert(comments_end(item), vec![Item::Comment(score_command(value))]);
    }
    for (ply, judgement) in review.moves.iter().filter_map(|ply| Some((ply, ply.judgement?))) {
        let marks_end = after(ply.item, |item| matches!(item, Item::Strength(_) | Item::Nag(_)));
        if !game.items[ply.item..marks_end].contains(&Item::Nag(judgement.glyph())) {
            added.insert(marks_end, vec![Item::Nag(judgement.glyph())]);
        }
        let comment = format!("{} {}. {} was best.", score_command(ply.value), judgement.name(), ply.best_line[0]);
        let remarks = [Item::Comment(comment)].into_iter().chain(variation(&ply.best_moves, ply.best));
        added.entry(comments_end(ply.item)).or_default().extend(remarks);
    }
    let own = std::mem::take(&mut game.items).into_iter().map(Some).chain([None]);
    game.items =
        own.enumerate().flat_map(|(place, item)| added.remove(&place).into_iter().flatten().chain(item)).collect();
    // A problem has no move to hang its solution on.
    if let (true, Some(start), Some(value)) = (review.moves.is_empty(), game.start, review.start) {
        let line = follow(&game, start, &review.start_line).0;
        let solution =
            if line.is_empty() { vec![Item::Comment(score_command(value))] } else { variation(&line, value) };
        game.items.splice(..0, solution);
    }
    game
}

impl Analysis {
    /// Annotated PDN.
    pub fn write_pdn(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let settings = self.settings.clone();
        self.write_games(out, |review| annotated(review, &settings).to_string())
    }
}
