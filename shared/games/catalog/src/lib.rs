//! The one table from a game's name to its code. Types are erased here, once per job.

mod added;
mod calculations;
mod chess;
mod draughts;
mod endings;
mod games;
mod gdl;
mod graph_files;
mod large_heaps;
mod learning;
mod long_wins;
mod probing;
mod proofs;
mod small_boards;
mod sums;
mod synthetic;
mod width;

use std::sync::Arc;

use plygrid_files::Shelf;
use plygrid_game::{Evaluation, Side};
use plygrid_search::{Problem, SetupError};

pub use added::{added_games, register_game, register_ruleset};
pub use calculations::{Calculation, describe_sequence};
pub use endings::TableUse;
pub use games::{COMBINATORIAL_GAMES, Listing, games};
pub use gdl::{rules_file, rules_warnings};
pub use graph_files::with_graphs;
pub use learning::{FIRST_WEIGHTS, first_weights_hashes, hold_weights};
pub use plygrid_solver::Approach;
pub use sums::{read_heaps, read_kind, read_situation, read_sum};

/// The longest position accepted, in bytes: enough for every edge between 128 vertices.
pub const MAX_POSITION_BYTES: usize = 128 * 1024;
/// The longest list of moves accepted, in bytes: some ten thousand plies.
pub const MAX_MOVES_BYTES: usize = 64 * 1024;

/// A problem as a user states it. An empty text means the game's default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup<'a> {
    /// `GAME[/VARIANT]:TEXT`, a sum of those, or a bare draughts FEN.
    pub position: &'a str,
    /// Moves to play from it, which become its history.
    pub moves: &'a str,
    /// The evaluation's name, for draughts.
    pub eval: &'a str,
    /// The draw rules' name, for draughts.
    pub draw_rules: &'a str,
    /// Who starts a combinatorial game.
    pub first: Option<Side>,
    /// Whether the player who makes its last move loses.
    pub misere: bool,
    /// Whether to find every winning move of it.
    pub all_moves: bool,
    /// The text of a `gdl:` position's rules.
    pub rules: &'a str,
    /// How to solve it, if minimax seems to apply.
    pub approach: Approach,
    /// The endgame tables that it may use, for draughts.
    pub tables: TableUse,
    /// What to calculate instead of searching.
    pub calculation: Option<Calculation<'a>>,
    /// Problems with different salt share no stored results.
    pub salt: u64,
    /// Whether draughts is searched selectively.
    pub selective: bool,
    /// The names of the selective techniques to do without, joined by commas.
    pub without: &'a str,
    /// Other values for their margins, by name.
    pub margins: Option<&'a std::collections::BTreeMap<String, u32>>,
    /// The shelf's name for the learned evaluation's weights.
    pub weights: &'a str,
    /// Where its tables and weights are.
    pub shelf: Option<&'a Shelf>,
}

impl Setup<'_> {
    fn shelf(&self) -> Shelf {
        self.shelf.cloned().unwrap_or_default()
    }

    /// Fails if it has an option that only combinatorial games take.
    fn refuse_combinatorial_options(&self, game: &str) -> Result<(), SetupError> {
        let cause =
            format_args!("--first, --misere and all_moves in one job are for combinatorial games, not for {game}");
        SetupError::unless(self.first.is_none(), "first", cause)?;
        SetupError::unless(!self.misere, "misere", cause)?;
        SetupError::unless(!self.all_moves, "all_moves", cause)
    }

    /// The files that the problem reads from its shelf.
    pub fn files(&self) -> Vec<String> {
        if let Some(Calculation::Check { files, .. }) = self.calculation {
            return files.to_vec();
        }
        let is_built_in = ["", FIRST_WEIGHTS].contains(&self.weights);
        endings::files(self).into_iter().chain((!is_built_in).then(|| self.weights.into())).collect()
    }

    /// The files that its calculation leaves there.
    pub fn products(&self) -> Vec<String> {
        Vec::from_iter(matches!(self.calculation, Some(Calculation::Table)).then(|| self.position.into()))
    }
}

type Loaded = Result<Arc<dyn Problem>, SetupError>;

/// Builds the problem that `setup` describes.
pub fn load(setup: &Setup) -> Result<Arc<dyn Problem>, SetupError> {
    check_length("moves", setup.moves, MAX_MOVES_BYTES)?;
    if let Some(calculation) = setup.calculation {
        return calculations::load(calculation, setup);
    }
    check_length("position", setup.position, MAX_POSITION_BYTES)?;
    if let Some(file) = rules_file(setup.position) {
        return gdl::load(file, setup);
    }
    if sums::summands(setup.position).len() > 1 {
        sums::load(setup)
    } else if is_draughts(setup.position) {
        draughts::load(setup)
    } else if chess::is_named(setup.position) {
        chess::load(setup)
    } else if game_name(setup.position).eq_ignore_ascii_case(synthetic::NAME) {
        synthetic::load(setup)
    } else if let Some(Listing { way: games::Way::AddedGame(load), .. }) = added::find(setup.position) {
        load(setup)
    } else {
        sums::load(setup)
    }
}

/// Every evaluation in this build, each with its version. Processes that differ here could not share results.
pub fn evaluators() -> String {
    let draughts = format!("{} {}", draughts::evaluators().join(" "), small_boards::evaluators().join(" "));
    format!("{draughts} {} {}", plygrid_chess::Material.identity(), plygrid_solver::VERSION)
}

fn check_length(field: &'static str, text: &str, limit: usize) -> Result<(), SetupError> {
    let cause = format_args!("the text of the {field} is {} bytes long; the limit is {limit}", text.len());
    SetupError::unless(text.len() <= limit, field, cause)
}

/// The text before the colon.
fn game_name(position: &str) -> &str {
    position.split(':').next().unwrap_or_default().trim_start_matches('\u{feff}').trim()
}

/// Whether a position names draughts, or is a bare FEN.
fn is_draughts(position: &str) -> bool {
    let name = game_name(position).to_ascii_lowercase();
    // A FEN begins with one letter for the side to move, perhaps inside its PDN tag.
    let is_fen = (name.chars().count() <= 1 && name != "y") || name.starts_with(['[', '"']) || name == "start";
    is_fen || name.split('/').next() == Some("draughts")
}

/// Gives `play` each of a list of moves. Move numbers, as in `1. 32-28` or `1...19-23`, are passed over.
pub fn play_moves(moves: &str, mut play: impl FnMut(&str) -> Result<(), String>) -> Result<(), SetupError> {
    let words = moves.split(|c: char| c.is_whitespace() || c == ',' || c == '\u{feff}');
    let moves = words.filter_map(|word| word.rsplit('.').next()).filter(|text| !text.is_empty());
    (1..).zip(moves).try_for_each(|(number, text)| {
        play(text).map_err(|cause| {
            let text: String = text.chars().take(80).collect();
            SetupError::new("moves", format!("cannot play move {number}, {text:?}: {cause}"))
        })
    })
}
