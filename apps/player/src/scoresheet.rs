//! A match's files: the openings that it reads, and the games that it writes.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use plygrid_draughts::Variant;
use plygrid_pdn::{Game, Item};
use plygrid_play::{Board, Played, Terms};
use plygrid_run::{Files, RunError, positions};

/// The distinct positions of a file, which must be enough for `games`. A bare FEN is of `variant`.
pub fn read_openings(path: &Path, variant: Variant, games: usize, files: &Files) -> Result<Vec<Board>, RunError> {
    let (mut openings, mut seen) = (Vec::new(), HashSet::new());
    for (number, text) in positions::lines(&files.read_text(path)?) {
        let bad = |cause: &str| positions::bad_line(path, number, cause);
        let board = Board::read(variant, text).map_err(|cause| bad(&cause))?;
        if board.variant() != variant {
            return Err(bad(&format!("the position needs --variant {}", board.variant().name())));
        } else if board.legal_moves().is_empty() {
            return Err(bad("the game is already over"));
        }
        openings.extend(seen.insert(board.fen()).then_some(board));
    }
    let most = 2 * openings.len();
    let too_few = || RunError::BadInput(format!("{} has openings for {most} games, not for {games}", path.display()));
    if most < games { Err(too_few()) } else { Ok(openings) }
}

/// A PDN file, to which each game is added as it ends.
pub struct Scoresheet {
    file: File,
    path: PathBuf,
    event: &'static str,
    variant: Variant,
    /// Each player's clock, as a `TimeControl` tag has it.
    clocks: [Option<String>; 2],
}

impl Scoresheet {
    /// Keeps any games that the file has.
    pub fn open(path: &Path, event: &'static str, variant: Variant, terms: &Terms) -> Result<Scoresheet, RunError> {
        let file = File::options().create(true).append(true).open(path);
        let file = file.map_err(|error| RunError::BadInput(format!("cannot write {}: {error}", path.display())))?;
        let clocks = terms.limits.map(|limits| {
            let (left, more) = limits.clock.map(|clock| (clock.left.as_secs_f64(), clock.increment.as_secs_f64()))?;
            Some(if more == 0.0 { left.to_string() } else { format!("{left}+{more}") })
        });
        Ok(Scoresheet { file, path: path.into(), event, variant, clocks })
    }

    /// Adds a game between players of these names.
    pub fn add(&mut self, round: usize, played: &Played, names: &[String; 2]) -> Result<(), RunError> {
        let (white, black) = if played.white == 0 { (0, 1) } else { (1, 0) };
        // A result begins with the points of the side that moves first, which in English draughts is Black.
        let first = [white, black][self.variant.first_mover() as usize];
        let results =
            if self.variant == Variant::International { ["2-0", "0-2", "1-1"] } else { ["1-0", "0-1", "1/2-1/2"] };
        let decided = results[played.winner.map_or(2, |winner| usize::from(winner != first))];
        let result = if played.has_result() { decided } else { "*" };
        let today = humantime::format_rfc3339(std::time::SystemTime::now()).to_string()[..10].replace('-', ".");
        let tags = [
            ("Event", Some(self.event.into())),
            ("Site", Some("?".into())),
            ("Date", Some(today)),
            ("Round", Some(round.to_string())),
            ("White", Some(names[white].clone())),
            ("Black", Some(names[black].clone())),
            ("Result", Some(result.into())),
            ("TimeControlWhite", self.clocks[white].clone()),
            ("TimeControlBlack", self.clocks[black].clone()),
            ("Termination", Some(played.termination.name().into())),
        ];
        let tags = tags.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
        let mut game =
            Game::from_moves(self.variant, tags, &played.opening, &played.moves).map_err(RunError::Failed)?;
        let fault = (!played.fault.is_empty()).then(|| format!("The side to move lost: {}", played.fault));
        game.items.extend(fault.map(Item::Comment));
        let written = self.file.write_all(game.to_string().as_bytes());
        written.map_err(|error| RunError::Failed(format!("cannot write {}: {error}", self.path.display())))
    }
}
