//! Playing one line of moves, where only later moves may show which way a capture went.

use plygrid_draughts::{Draughts, Move, Position, Variant};
use plygrid_game::{Game, MoveStyle, Notation};

use crate::split::Sheet;
use crate::tags::quote;
use crate::tokens::{FILE_ALONE, Kind, Token};

/// How many readings of one line are tried. Each open capture doubles them, and real games have one or two.
const MAX_READINGS: usize = 64;

/// A line's moves, as far as they are legal and certain.
pub(crate) struct Line {
    pub(crate) moves: Vec<Move>,
    /// The place of the token at which it stops short, and why.
    pub(crate) fault: Option<(usize, String)>,
}

/// A point to go on from: a capture that has not been tried, or the start.
struct Branch {
    place: usize,
    position: Position,
    moves_before: usize,
    capture: Option<Move>,
}

/// Where a reading ends, and the position there.
type Stop = (usize, Position);

pub(crate) struct Player<'a> {
    pub(crate) sheet: &'a Sheet,
    pub(crate) rules: Draughts<Variant>,
}

impl Player<'_> {
    /// Plays the line whose first token has this place. Variations within it are passed over.
    pub(crate) fn play(&self, place: usize, position: Position) -> Line {
        let mut pending = vec![Branch { place, position, moves_before: 0, capture: None }];
        let (mut moves, mut best, mut best_stop) = (Vec::new(), Vec::new(), (place, position));
        // The first capture of the best reading that has a rival which gets as far.
        let mut doubt: Option<Branch> = None;
        for reading in 0.. {
            let Some(branch) = pending.pop() else { break };
            if reading == MAX_READINGS {
                let oldest = pending.into_iter().next().unwrap_or(branch);
                doubt = doubt.into_iter().chain([oldest]).min_by_key(|branch| branch.place);
                break;
            }
            moves.truncate(branch.moves_before);
            let stop = self.follow(&branch, &mut moves, &mut pending);
            if reading == 0 || stop.0 > best_stop.0 {
                (best_stop, doubt) = (stop, None);
                best.clone_from(&moves);
            } else if stop.0 == best_stop.0 {
                let fork = best.iter().zip(&moves).take_while(|(one, other)| one == other).count();
                let (place, position) = self.after(place, position, &best[..fork]);
                // A text that names every landing square means that capture, though a longer one shares its ends.
                let is_whole = |played| self.rules.is_whole_route(played, self.squares(&self.sheet.tokens[place]));
                if !is_whole(best[fork]) || is_whole(moves[fork]) {
                    doubt = Some(Branch { place, position, moves_before: fork, capture: None });
                }
            }
        }
        if let Some(doubt) = doubt {
            best.truncate(doubt.moves_before);
            best_stop = (doubt.place, doubt.position);
        }
        let stopped_by = self.sheet.tokens.get(best_stop.0).filter(|token| token.kind != Kind::Close);
        Line { moves: best, fault: stopped_by.map(|token| (best_stop.0, self.explain(token, &best_stop.1))) }
    }

    fn squares(&self, token: &Token) -> &[u32] {
        match token.kind {
            Kind::Move { is_algebraic: true, .. } if self.rules.variant() == Variant::International => &[],
            Kind::Move { first, count, .. } => &self.sheet.squares[first as usize..][..usize::from(count)],
            _ => &[],
        }
    }

    /// Appends the legal moves that a token could mean.
    fn append_meanings(&self, token: &Token, position: &Position, moves: &mut Vec<Move>) {
        match self.squares(token) {
            [first, rest @ ..] if *first > FILE_ALONE => {
                let file = (first - FILE_ALONE) as u8;
                for start in (b'1'..=b'8').filter_map(|rank| Variant::Russian.number_of_name(file, rank)) {
                    self.rules.append_moves_through(position, &[&[start], rest].concat(), moves);
                }
            }
            squares => self.rules.append_moves_through(position, squares, moves),
        }
    }

    pub(crate) fn setup(&self, token: &Token) -> Result<Position, String> {
        let text = self.sheet.text(token);
        let fen = text.trim_start_matches("/FEN").trim_end_matches('/');
        self.rules.read_position(fen).map_err(|fault| format!("bad FEN: {fault}"))
    }

    /// The next move of the line from this place on, or what ends the line.
    fn next_move(&self, (mut place, mut position): Stop) -> Stop {
        while let Some(token) = self.sheet.tokens.get(place) {
            match token.kind {
                Kind::Move { .. } | Kind::Close | Kind::Bad(_) => break,
                Kind::Open(close) => place = close as usize,
                Kind::Setup => match self.setup(token) {
                    Ok(next) => position = next,
                    Err(_) => break,
                },
                _ => {}
            }
            place += 1;
        }
        (place, position)
    }

    fn after(&self, place: usize, position: Position, moves: &[Move]) -> Stop {
        let step = |(place, position): Stop, &played| self.next_move((place + 1, self.rules.play(&position, played)));
        moves.iter().fold(self.next_move((place, position)), step)
    }

    /// Plays on as far as it can, and leaves the other routes of each open capture in `pending`.
    fn follow(&self, branch: &Branch, moves: &mut Vec<Move>, pending: &mut Vec<Branch>) -> Stop {
        moves.extend(branch.capture);
        let (mut stop, mut named) = (self.after(branch.place, branch.position, branch.capture.as_slice()), Vec::new());
        while let Some(token) = self.sheet.tokens.get(stop.0) {
            let (place, position) = stop;
            named.clear();
            self.append_meanings(token, &position, &mut named);
            if named.len() > 1 {
                named.sort_by_key(|&one| !self.rules.is_whole_route(one, self.squares(token)));
            }
            let Some((&played, others)) = named.split_first() else { break };
            let moves_before = moves.len();
            pending.extend(others.iter().map(|&other| Branch { place, position, moves_before, capture: Some(other) }));
            moves.push(played);
            stop = self.next_move((place + 1, self.rules.play(&position, played)));
        }
        stop
    }

    fn explain(&self, token: &Token, position: &Position) -> String {
        let text = self.sheet.text(token);
        let legal = self.rules.moves(position);
        let mut named = Vec::new();
        self.append_meanings(token, position, &mut named);
        let write = |&one: &Move| self.rules.write_move(position, one, MoveStyle::Standard);
        let spell = |moves: &[Move]| Vec::from_iter(moves.iter().map(write)).join(" ");
        let variant = self.rules.variant().name();
        let cause = match token.kind {
            Kind::Bad(fault) => return fault.describe(&text),
            Kind::Setup => return self.setup(token).err().unwrap_or_default(),
            _ if !named.is_empty() => {
                format!("it is ambiguous, and no later move settles it; write one of {}", spell(&named))
            }
            _ if legal.is_empty() => "the game is over".into(),
            _ => format!("it is not legal in {variant} draughts; the legal moves are {}", spell(&legal)),
        };
        format!("cannot play {}: {cause}", quote(&text))
    }
}
