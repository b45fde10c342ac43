//! Reading PGN a game at a time, in memory that does not grow with the file.

mod tokens;

use std::io::Read;

use plygrid_game::{Game, MoveStyle, Notation, Record, Side};

use crate::fen::quote;
use crate::{Chess, Position};
use tokens::{Token, Tokens};

/// How deep variations may lie within each other.
pub const MAX_NESTING: usize = 100;
/// More than the longest game that the rules allow.
const MAX_PLIES: usize = 20_000;
const MAX_TAGS: usize = 1000;
const STANDARD_VARIANTS: [&str; 5] = ["", "standard", "normal", "chess", "from position"];

const NULL_MOVES: [&str; 3] = ["--", "Z0", "0000"];

/// The games of a PGN text in any encoding. Main lines are played; variations are passed over. A bad game is
/// listed with its error, and reading goes on with the next.
pub fn read_pgn(source: impl Read) -> impl Iterator<Item = Record> {
    let (mut tokens, mut number) = (Tokens::new(plygrid_files::as_utf8(source)).peekable(), 0);
    std::iter::from_fn(move || {
        // Some programs write a result twice.
        while tokens.next_if(|(_, token)| number > 0 && matches!(token, Token::Result(_))).is_some() {}
        number += 1;
        let mut game = Replay::new(number, tokens.peek()?.0);
        while let Some((line, token)) = tokens.next_if(|(_, token)| !game.ends_before(token)) {
            if let Err(cause) = game.take(line, token) {
                game.fail(line, &cause);
            }
        }
        Some(game.finish())
    })
}

/// Faults of a game from [`read_pgn`] that did not harm its main line.
pub fn warnings(record: &Record) -> Vec<String> {
    let is_mended = |fen: &&str| record.error.is_none() && !fen.trim().is_empty() && Position::read(fen).is_err();
    let mended = "the FEN gives castling rights to a king or rook that is not at home, and those are dropped";
    let garbled = "some letters of its tags are lost; give --encoding";
    let is_garbled = record.tags.iter().any(|(_, value)| value.contains(char::REPLACEMENT_CHARACTER));
    let causes = [record.tag("FEN").filter(is_mended).and(Some(mended)), is_garbled.then_some(garbled)];
    causes.into_iter().flatten().map(|cause| format!("game {}, line {}: {cause}", record.number, record.line)).collect()
}

/// Board editors leave `KQkq` in any position. Only the rights that could be there are kept.
fn read_fen_tag(fen: &str) -> Result<Position, String> {
    Position::read(fen).or_else(|cause| {
        let fields = Vec::from_iter(fen.split_whitespace());
        let [board, side, rights, rest @ ..] = &fields[..] else { return Err(cause) };
        let with = |rights: &str| Position::read(&format!("{board} {side} {rights} {}", rest.join(" ")));
        if !rights.chars().all(|right| "KQkq".contains(right)) {
            return Err(cause);
        }
        let kept = String::from_iter(rights.chars().filter(|right| with(&right.to_string()).is_ok()));
        with(if kept.is_empty() { "-" } else { &kept })
    })
}

/// A game being read.
struct Replay {
    record: Record,
    /// `None` after a bad FEN.
    position: Option<Position>,
    is_past_tags: bool,
    /// How many variations are open, and the line on which the outermost began.
    nesting: usize,
    variation_line: usize,
}

impl Replay {
    fn new(number: usize, line: usize) -> Replay {
        let position = Position::default();
        let record = Record { number, line, start: Chess::default().write_position(&position), ..Record::default() };
        Replay { record, position: Some(position), is_past_tags: false, nesting: 0, variation_line: 0 }
    }

    /// Where the result is missing, a game ends at the next one's tags or first move number.
    fn ends_before(&self, token: &Token) -> bool {
        match token {
            _ if self.record.result.is_some() => true,
            Token::Tag(name, _) => self.is_past_tags || (name == "Event" && self.record.tag(name).is_some()),
            Token::BadTag(_) => self.is_past_tags,
            Token::FirstNumber => self.nesting == 0 && self.record.moves.len() > 1,
            _ => false,
        }
    }

    fn take(&mut self, line: usize, token: Token) -> Result<(), String> {
        self.is_past_tags |= !matches!(token, Token::Tag(..) | Token::BadTag(_));
        match token {
            Token::Tag(name, value) => return self.add_tag(name, value),
            Token::BadTag(cause) | Token::Bad(cause) => return Err(cause),
            Token::Open => {
                self.nesting += 1;
                if self.nesting == 1 {
                    self.variation_line = line;
                } else if self.nesting > MAX_NESTING {
                    return Err(format!("variations are nested beyond the limit of {MAX_NESTING}"));
                }
            }
            Token::Close => self.nesting = self.nesting.checked_sub(1).ok_or("a ) closes no variation")?,
            _ if self.nesting > 0 => {}
            Token::Result(result) => self.record.result = Some(result),
            Token::Move(text) if self.record.error.is_none() => return self.play(&text),
            Token::Move(_) | Token::FirstNumber => {}
        }
        Ok(())
    }

    fn add_tag(&mut self, name: String, value: String) -> Result<(), String> {
        if self.record.tags.len() == MAX_TAGS {
            return Err(format!("it has more tags than the limit of {MAX_TAGS}"));
        }
        self.record.tags.push((name.clone(), value.clone()));
        if name.eq_ignore_ascii_case("FEN") && !value.trim().is_empty() {
            self.position = None;
            let position = read_fen_tag(&value).map_err(|cause| format!("bad FEN tag: {cause}"))?;
            self.record.start = Chess::default().write_position(&position);
            self.position = Some(position);
        } else if name.eq_ignore_ascii_case("Variant") && !STANDARD_VARIANTS.contains(&value.to_lowercase().trim()) {
            // That explains whatever else is wrong, such as the castling rights of Chess960.
            self.record.error = None;
            return Err(format!("the variant {} is not standard chess", quote(&value)));
        }
        Ok(())
    }

    fn play(&mut self, text: &str) -> Result<(), String> {
        let (chess, Some(position)) = (Chess::default(), &mut self.position) else { return Ok(()) };
        if self.record.moves.len() == MAX_PLIES {
            return Err(format!("it is longer than the limit of {MAX_PLIES} plies"));
        }
        let read = match NULL_MOVES.contains(&text) {
            true => Err("it is a null move, which passes the turn, and the rules have none".into()),
            false => chess.read_move(position, text),
        };
        let played = read.map_err(|cause: String| {
            let dots = if chess.turn(position) == Side::First { "." } else { "..." };
            format!("cannot play {}{dots} {}: {cause}", position.board.fullmove_number(), quote(text))
        })?;
        self.record.moves.push(chess.write_move(position, played, MoveStyle::Standard));
        *position = position.after(played);
        Ok(())
    }

    fn fail(&mut self, line: usize, cause: &str) {
        self.record.error.get_or_insert_with(|| format!("game {}, line {line}: {cause}", self.record.number));
    }

    fn finish(mut self) -> Record {
        if self.nesting > 0 {
            self.fail(self.variation_line, "a variation's ( is never closed");
        }
        Record { final_fen: self.position.map(|position| position.fen()), ..self.record }
    }
}
