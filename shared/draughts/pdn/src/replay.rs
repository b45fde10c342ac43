//! From a game's tokens to its moves, under one variant's rules.

use plygrid_draughts::{Move, Position, Variant};
use plygrid_game::Game as _;

use crate::game::{Game, Item, rules_of};
use crate::line::{Line, Player};
use crate::split::{MAX_WARNINGS, Sheet};
use crate::tokens::{Kind, Token};

/// The first position and the main line, or the place and cause of a bad FEN.
pub(crate) type Attempt = Result<(Position, Line), (u32, String)>;

/// Plays the main line.
pub(crate) fn attempt(sheet: &Sheet, variant: Variant) -> Attempt {
    let player = Player { sheet, rules: rules_of(variant) };
    let Some((fen, offset)) = sheet.tag("FEN").filter(|(fen, _)| !fen.trim().is_empty()) else {
        return Ok((player.rules.start(), player.play(0, player.rules.start())));
    };
    let from = |fen: &str| {
        let start =
            player.rules.read_position_crowning(fen).map_err(|fault| (offset, format!("bad FEN tag: {fault}")))?;
        Ok((start, player.play(0, start)))
    };
    // Where the side to move is unknown, the first move shows it.
    let Some(lists) = fen.trim_start().strip_prefix('?') else { return from(fen) };
    let (white, black) = (from(&format!("W{lists}"))?, from(&format!("B{lists}"))?);
    Ok(if white.1.moves.is_empty() && !black.1.moves.is_empty() { black } else { white })
}

/// The game with its variations. Without a variant, `attempt` says why it has none.
pub(crate) fn build(mut sheet: Sheet, number: usize, variant: Option<Variant>, attempt: Attempt) -> Game {
    let mut game = Game { number, line: sheet.line_at(sheet.start), variant, ..Game::default() };
    let (mut fault, mut warnings) = (sheet.fault.take(), std::mem::take(&mut sheet.warnings));
    match attempt {
        Ok((start, line)) => {
            let own = line.fault.as_ref().map(|(place, cause)| (sheet.tokens[*place].start, cause.clone()));
            if let Some((fen, offset)) = sheet.tag("FEN").filter(|(fen, _)| !fen.trim().is_empty())
                && game.rules().read_position(&fen.replace('?', "W")).is_err()
            {
                warnings.push((offset, "the FEN has a man on its crowning row, which is read as a king".into()));
            }
            (game.start, fault) = (Some(start), fault.or(own));
            game.items = items(&Player { sheet: &sheet, rules: game.rules() }, start, line, &mut warnings);
        }
        Err(own) => {
            game.items.extend(unplayed(&sheet, &sheet.tokens));
            fault = fault.or(Some(own));
        }
    }
    let main_line = sheet.tokens.iter().take_while(|token| !matches!(token.kind, Kind::Move { .. } | Kind::Open(_)));
    let first_number = main_line
        .filter_map(|token| if let Kind::Number(number @ 1.., _) = token.kind { Some(number) } else { None })
        .last();
    game.moves_before = first_number.map_or(0, |number| number.min(9999) - 1);

    let is_known = |result: &&str| !matches!(result.trim(), "*" | "?" | "-" | "");
    let [tagged, ending] =
        [sheet.tag("Result").map(|tag| tag.0), sheet.result.as_deref()].map(|one| one.filter(is_known));
    game.result = tagged.or(ending).map(str::to_owned);
    if let Some(ending) = ending.filter(|&ending| tagged.is_some_and(|tagged| meaning(tagged) != meaning(ending))) {
        let cause = format!("the result {ending} contradicts the Result tag, and is kept as a comment");
        warnings.push((sheet.bytes.len() as u32, cause));
        game.items.push(Item::Comment(ending.into()));
    }

    let locate = |(offset, cause): (u32, String)| format!("game {number}, line {}: {cause}", sheet.line_at(offset));
    warnings.sort_by_key(|warning| warning.0);
    (game.error, game.warnings) = (fault.map(locate), warnings.into_iter().take(MAX_WARNINGS).map(locate).collect());
    Game { tags: sheet.tags, ..game }
}

/// Who won, in either style of result.
pub(crate) fn meaning(result: &str) -> &str {
    match result.trim() {
        "2-0" => "1-0",
        "0-2" => "0-1",
        "1-1" | "½-½" | "0.5-0.5" => "1/2-1/2",
        other => other,
    }
}

/// Tokens that cannot be played, as one comment.
fn unplayed(sheet: &Sheet, tokens: &[Token]) -> Option<Item> {
    let texts = Vec::from_iter(tokens.iter().map(|token| sheet.text(token))).join(" ");
    let text = Vec::from_iter(texts.split_whitespace()).join(" ").replace('{', "(").replace('}', ")");
    match tokens {
        [] => None,
        [only] if only.kind == Kind::Comment => Some(comment(sheet, only)),
        _ => Some(Item::Comment(crate::writer::as_comment(&text))),
    }
}

fn comment(sheet: &Sheet, token: &Token) -> Item {
    let bytes = &sheet.bytes[token.span()];
    let inside = match token.kind {
        Kind::Comment => &bytes[1..bytes.len() - 1],
        Kind::LineComment => &bytes[1..],
        _ => bytes,
    };
    Item::Comment(crate::writer::as_comment(&plygrid_files::decode_text(inside)))
}

/// A line that is being turned into items.
struct Frame {
    moves: std::vec::IntoIter<Move>,
    /// Where it stops short, if it does, and the place of its `Close`.
    fault: Option<usize>,
    end: usize,
    position: Position,
    /// Where a variation would begin.
    before_last: Position,
}

fn items(player: &Player, start: Position, line: Line, warnings: &mut Vec<(u32, String)>) -> Vec<Item> {
    let (sheet, tokens) = (player.sheet, &player.sheet.tokens);
    let frame = |position, Line { moves, fault }, end| {
        let fault = fault.map(|(place, _)| place);
        Frame { moves: moves.into_iter(), fault, end, position, before_last: position }
    };
    let (mut items, mut frames, mut place) =
        (Vec::with_capacity(tokens.len()), vec![frame(start, line, tokens.len())], 0);
    while let (Some(token), Some(line)) = (tokens.get(place), frames.last_mut()) {
        if line.fault == Some(place) {
            items.extend(unplayed(sheet, &tokens[place..line.end]));
            place = line.end;
            continue;
        }
        match token.kind {
            Kind::Move { .. } if let Some(played) = line.moves.next() => {
                (line.before_last, line.position) = (line.position, player.rules.play(&line.position, played));
                items.push(Item::Move(played));
            }
            Kind::Setup if let Ok(position) = player.setup(token) => {
                (line.before_last, line.position) = (position, position);
                items.push(Item::Setup(position));
            }
            Kind::Open(close) => {
                let (position, variation) = (line.before_last, player.play(place + 1, line.before_last));
                if let Some((place, cause)) = variation.fault.as_ref().filter(|_| warnings.len() < MAX_WARNINGS) {
                    warnings
                        .push((tokens[*place].start, format!("the rest of a variation is kept as a comment: {cause}")));
                }
                frames.push(frame(position, variation, close as usize));
                items.push(Item::Open);
            }
            Kind::Close => {
                frames.pop();
                // The grammar has no empty variation.
                if items.pop_if(|last| *last == Item::Open).is_none() {
                    items.push(Item::Close);
                }
            }
            Kind::Strength if let Some(Item::Move(_)) = items.last() => items.push(Item::Strength(sheet.text(token))),
            Kind::Strength => items.push(Item::Comment(sheet.text(token))),
            Kind::Nag(glyph) => items.push(Item::Nag(glyph)),
            Kind::Comment | Kind::LineComment | Kind::Text => items.push(comment(sheet, token)),
            _ => {}
        }
        place += 1;
    }
    items
}
