//! The games again, with scores, marks and better lines among their own comments.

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

fn annotated(review: &Review, settings: &str) -> Game {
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

    // From the end, so that the places of earlier moves stay true.
    for ply in review.moves.iter().rev() {
        let after = |is_passed: fn(&Item) -> bool| {
            ply.item + 1 + game.items[ply.item + 1..].iter().take_while(|item| is_passed(item)).count()
        };
        let marks_end = after(|item| matches!(item, Item::Strength(_) | Item::Nag(_)));
        let comments_end = after(|item| matches!(item, Item::Strength(_) | Item::Nag(_) | Item::Comment(_)));
        let Some(judgement) = ply.judgement else {
            game.items.insert(comments_end, Item::Comment(score_command(ply.value)));
            continue;
        };
        let comment = format!("{} {}. {} was best.", score_command(ply.value), judgement.name(), ply.best_line[0]);
        let remarks = [Item::Comment(comment)].into_iter().chain(variation(&ply.best_moves, ply.best));
        game.items.splice(comments_end..comments_end, remarks);
        if !game.items[ply.item..marks_end].contains(&Item::Nag(judgement.glyph())) {
            game.items.insert(marks_end, Item::Nag(judgement.glyph()));
        }
    }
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
