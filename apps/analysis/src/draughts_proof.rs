//! A winning strategy in draughts, played out to the end of every line, so that checking it needs only the rules.
//!
//! A state is a position with the counters of the official draw rules, so play has no cycle. The quickest win never
//! visits a position twice, so repetition matters only with the positions before the first, which a proof must avoid.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use plygrid_draughts::{Draughts, DrawRules, Move, Position, Variant};
use plygrid_files::Shelf;
use plygrid_game::{Game, MAX_DEPTH, MoveStyle, Notation, Side};
use plygrid_jobs::{Load, UseTables};
use plygrid_proto::{Job, JobSpec, Outcome};
use plygrid_run::{Interrupt, RunError};
use plygrid_tables::{Attempt, MAX_PIECES, Tables, WinSearch};

const MAGIC: &str = "plygrid-draughts-proof";
const MOVES_IN_A_LINE: usize = 12;

/// A position, and how one side wins it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DraughtsProof {
    /// As `draughts/VARIANT:FEN`.
    pub position: String,
    /// Played from there, before the proof begins.
    pub moves: String,
    winner: Side,
    /// The winner's moves, in the order that [`DraughtsProof::walk`] needs them.
    strategy: String,
}

/// Why a text is no proof.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Flaw {
    #[error("its header lacks the line {0:?}")]
    MissingLine(&'static str),
    #[error("it has version {0:.20}, and this release reads version 1")]
    Version(String),
    #[error("its winner is neither White nor Black")]
    Winner,
    #[error("its position is not one of draughts")]
    NotDraughts,
    #[error("{0}")]
    Position(String),
    #[error("cannot play {text:.40} in {position}: {cause}")]
    IllegalMove { text: String, position: String, cause: String },
    #[error("{winner} has lost in {position}")]
    Lost { winner: &'static str, position: String },
    #[error("a draw rule applies in {0}")]
    Drawn(String),
    #[error("it ends too soon")]
    EndsTooSoon,
    #[error("it goes on after its strategy is whole")]
    GoesOn,
    #[error("it has more than {0} positions")]
    TooLarge(usize),
}

fn name(side: Side) -> &'static str {
    if side == Side::First { "White" } else { "Black" }
}

impl DraughtsProof {
    /// Proves a job's win or loss again, in at most `limit` positions. Returns their number too.
    pub fn of(
        job: &Job,
        limit: usize,
        shelf: &Shelf,
        interrupt: &Interrupt,
    ) -> Result<(DraughtsProof, usize), RunError> {
        let spec = JobSpec { exact: false, ..job.spec.clone().unwrap_or_default() }.with_tables(MAX_PIECES, shelf);
        let (variant, positions) =
            spec.setup().draughts_game().ok_or_else(|| RunError::failed("it is not draughts"))?;
        let (game, root) = (Draughts::of(variant, DrawRules::Fmjd), positions[positions.len() - 1]);
        let found = job.evaluation.clone().unwrap_or_default();
        let winner = match found.result() {
            Outcome::Win => game.turn(&root),
            Outcome::Loss => game.turn(&root).opponent(),
            _ => return Err(RunError::failed("only a proved win or loss has one")),
        };
        let first = found.pv.first().and_then(|text| game.read_move(&root, text).ok());
        let first = (0..).zip(game.moves(&root)).find(|legal| Some(legal.1) == first).map(|legal| legal.0);
        let mut search =
            WinSearch::new(Arc::new(Tables::shared(shelf, spec.tables()).in_variant(variant)), &positions, winner);
        let attempt = search.attempt(first, u64::MAX, &mut |_| interrupt.is_raised()).map_err(RunError::failed)?;
        if !matches!(attempt, Attempt::Proved { .. }) {
            return Err(RunError::failed("none was found under the official draw rules, in the memory that there is"));
        }

        let position = variant.qualify(&game.write_position(&positions[0]));
        let moves = Vec::from_iter(spec.moves.split_whitespace()).join(" ");
        let (proof, mut strategy) = (DraughtsProof { position, moves, winner, strategy: String::new() }, Vec::new());
        let size = proof.walk(limit, |game, position| {
            let chosen = if interrupt.is_raised() { None } else { search.winning_move(position) };
            let chosen = chosen.ok_or(Flaw::EndsTooSoon)?;
            strategy.push(game.write_move(position, chosen, MoveStyle::Hub));
            Ok(chosen)
        });
        interrupt.check()?;
        let strategy = strategy.chunks(MOVES_IN_A_LINE).map(|line| line.join(" ") + "\n").collect();
        Ok((DraughtsProof { strategy, ..proof }, size.map_err(RunError::failed)?))
    }

    /// What it sets out to show.
    pub fn claim(&self) -> String {
        format!("{} wins", name(self.winner))
    }

    /// The number of its positions, or why it proves nothing.
    pub fn check(&self) -> Result<usize, Flaw> {
        self.follow(|_, _, _| {})
    }

    /// The same, and shows `note` each of the winner's moves.
    fn follow(&self, mut note: impl FnMut(&Draughts<Variant>, &Position, Move)) -> Result<usize, Flaw> {
        let mut words = self.strategy.split_whitespace();
        let size = self.walk(plygrid_proof::MAX_POSITIONS, |game, position| {
            let text = words.next().ok_or(Flaw::EndsTooSoon)?;
            let fault = |cause| Flaw::IllegalMove { text: text.into(), position: game.write_position(position), cause };
            game.read_move(position, text).map_err(fault).inspect(|&played| note(game, position, played))
        })?;
        if words.next().is_some() { Err(Flaw::GoesOn) } else { Ok(size) }
    }

    /// Checks it, and gives the winner, and the winner's move after the moves of any job of its position.
    pub fn playbook(&self) -> Result<(Side, impl Fn(&JobSpec) -> Option<String> + use<>), Flaw> {
        let state = |game: &Draughts<Variant>, at: &Position| (game.key(at), game.pressing_counts(at, MAX_DEPTH));
        let mut moves = HashMap::new();
        self.follow(|game, position, played| {
            moves.insert(state(game, position), played);
        })?;
        Ok((self.winner, move |spec: &JobSpec| {
            let (variant, positions) = spec.setup().draughts_game()?;
            let (game, position) = (Draughts::of(variant, DrawRules::Fmjd), positions.last()?);
            Some(game.write_move(position, *moves.get(&state(&game, position))?, spec.move_style()))
        }))
    }

    /// Goes depth first through every state that the loser can reach, and counts them.
    fn walk(
        &self,
        limit: usize,
        mut choose: impl FnMut(&Draughts<Variant>, &Position) -> Result<Move, Flaw>,
    ) -> Result<usize, Flaw> {
        let spec = JobSpec { position: self.position.clone(), moves: self.moves.clone(), ..JobSpec::default() };
        let unsound = || spec.load().err().map_or(Flaw::NotDraughts, |error| Flaw::Position(error.cause));
        let (variant, mut positions) = spec.setup().draughts_game().ok_or_else(unsound)?;
        let (game, mut open) = (Draughts::of(variant, DrawRules::Fmjd), positions.split_off(positions.len() - 1));
        let earlier = Vec::from_iter(positions.iter().map(|position| game.key(position)));
        let mut seen = HashSet::new();
        while let Some(position) = open.pop() {
            let key = game.key(&position);
            // The first position may have occurred once already.
            let is_repeated = earlier.iter().filter(|&&one| one == key).count() > usize::from(seen.is_empty());
            if !seen.insert((key, game.pressing_counts(&position, MAX_DEPTH))) {
                continue;
            }
            if seen.len() > limit {
                return Err(Flaw::TooLarge(limit));
            }
            let (mut moves, is_winner) = (game.moves(&position), game.turn(&position) == self.winner);
            let text = || game.write_position(&position);
            match moves.is_empty() {
                true if is_winner => return Err(Flaw::Lost { winner: name(self.winner), position: text() }),
                true => {}
                false if is_repeated || game.is_drawn_by_count(&position) => return Err(Flaw::Drawn(text())),
                false if is_winner => moves = vec![choose(&game, &position)?],
                false => moves.sort_by_cached_key(|&legal| game.write_move(&position, legal, MoveStyle::Hub)),
            }
            open.extend(moves.into_iter().rev().map(|played| game.play(&position, played)));
        }
        Ok(seen.len())
    }

    /// The file's contents.
    pub fn to_text(&self) -> String {
        let DraughtsProof { position, moves, winner, strategy } = self;
        format!("{MAGIC} 1\nposition {position}\nmoves {moves}\nwinner {}\n{strategy}", name(*winner))
    }

    /// The reverse of [`DraughtsProof::to_text`], or `None` if the text does not begin as one.
    pub fn from_text(text: &str) -> Option<Result<DraughtsProof, Flaw>> {
        text.starts_with(MAGIC).then(|| {
            let mut lines = text.lines().filter(|line| !line.trim().is_empty());
            let mut field = |name: &'static str| {
                let value = lines.next().and_then(|line| line.strip_prefix(name));
                value.map(str::trim).ok_or(Flaw::MissingLine(name))
            };
            let version = field(MAGIC)?;
            if version != "1" {
                return Err(Flaw::Version(version.into()));
            }
            let (position, moves, winner) = (field("position")?.into(), field("moves")?.into(), field("winner")?);
            let winner = [Side::First, Side::Second].into_iter().find(|&side| name(side) == winner);
            let winner = winner.ok_or(Flaw::Winner)?;
            Ok(DraughtsProof { position, moves, winner, strategy: lines.flat_map(|line| [line, "\n"]).collect() })
        })
    }
}
