//! Endgame tables as jobs see them: the files that they need, the roots that they answer, and building one.

use std::sync::Arc;
use std::time::Duration;

use plygrid_draughts::{Draughts, DrawRules, Position, Variant};
use plygrid_files::Shelf;
use plygrid_game::score::DECIDED;
use plygrid_game::{Depth, Game, Notation};
use plygrid_memory::Claim;
use plygrid_search::{Calculated, Finding, Host, Problem, SearchError, Work};
use plygrid_tables::{MAX_PIECES_IN_PARTS, Outcome, Ruling, Slice, TableError, Tables};
use serde_json::json;

use crate::calculations::polling;
use crate::long_wins::LongWins;
use crate::{Calculation, Loaded, Setup, SetupError, game_name, is_draughts, play_moves};

/// The states that may be searched to apply the draw rules to a table's win: some hundred bytes each.
const MOST_STATES: usize = 2_000_000;
const LEAST_STATES: usize = 2_000;
const TIME_PER_STATE: Duration = Duration::from_micros(5);

/// How a job may use endgame tables. The default is not at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableUse {
    /// The most pieces in a position that is looked up.
    pub pieces: u32,
    /// The job's time limit, which also bounds the work of applying the draw rules.
    pub time_limit: Option<Duration>,
}

impl Setup<'_> {
    /// The material after the moves, if this is a search of draughts.
    pub fn slice(&self) -> Option<Slice> {
        game_so_far(self, DrawRules::None)?.last().map(|root| Slice::holding(self.variant(), root))
    }

    /// The variant, and the position with those after each move under the official draw rules, if this is draughts.
    pub fn draughts_game(&self) -> Option<(Variant, Vec<Position>)> {
        Some((self.variant(), game_so_far(self, DrawRules::Fmjd)?))
    }

    /// The variant of draughts that the position names, or else international.
    pub fn variant(&self) -> Variant {
        Variant::named(game_name(self.position)).unwrap_or_default()
    }
}

/// The position and those after each move, if they are sound and of draughts.
fn game_so_far(setup: &Setup, rules: DrawRules) -> Option<Vec<Position>> {
    let text = match game_name(setup.position).to_ascii_lowercase().as_str() {
        _ if setup.calculation.is_some() || !is_draughts(setup.position) => return None,
        name if name.starts_with("draughts") => setup.position.split_once(':').map_or("start", |(_, text)| text),
        _ => setup.position,
    };
    let game = Draughts::of(setup.variant(), rules);
    let mut positions = vec![game.read_position(text).ok()?];
    let play = |text: &str| {
        let last = positions[positions.len() - 1];
        game.read_move(&last, text).map(|played| positions.push(game.play(&last, played)))
    };
    play_moves(setup.moves, play).ok().map(|()| positions)
}

pub(crate) fn files(setup: &Setup) -> Vec<String> {
    let tables = match setup.calculation {
        Some(Calculation::Table) => Slice::named(setup.position).map(Slice::needs),
        _ if setup.tables.pieces == 0 => None,
        _ => setup.slice().map(|slice| slice.reachable(setup.tables.pieces)),
    };
    tables.into_iter().flatten().map(Slice::file).collect()
}

/// The tables that a search may probe.
pub(crate) fn tables(setup: &Setup, variant: Variant) -> Result<Option<Arc<Tables>>, SetupError> {
    match setup.tables.pieces {
        0 => Ok(None),
        pieces @ ..=MAX_PIECES_IN_PARTS => {
            Ok(Some(Arc::new(Tables::shared(&setup.shelf(), pieces).in_variant(variant))))
        }
        pieces => Err(SetupError::new(
            "tables",
            format!("endgame tables have up to {MAX_PIECES_IN_PARTS} pieces, not {pieces}"),
        )),
    }
}

/// The job that builds the table whose file is named.
pub(crate) fn building(file: &str, shelf: Shelf) -> Loaded {
    let unknown = || SetupError::new("position", "the position is not the name of a table, such as endgame-1m1k-0m1k");
    let table = Slice::named(file).ok_or_else(unknown)?;
    Ok(Calculated::of(format!("the table {file}"), move |host| {
        let claim = Claim::reserve(plygrid_tables::bytes_to_build(table), || polling(host)(0));
        let _claim =
            claim.map_err(|shortage| SearchError::Failed(shortage.to_string()))?.ok_or(SearchError::Stopped)?;
        let parcel = plygrid_tables::build(table, &Tables::on(&shelf), &mut polling(host)).map_err(failure)?;
        let slices = plygrid_tables::summary(table, parcel.contents()).map_err(|error| failure(error.into()))?;
        shelf.keep(parcel).map_err(|error| failure(error.into()))?;
        Ok(json!({ "table": table.file(), "slices": slices }).to_string())
    }))
}

pub(crate) fn failure(error: TableError) -> SearchError {
    if error == TableError::Stopped { SearchError::Stopped } else { SearchError::Failed(error.to_string()) }
}

/// Has the tables answer for the search if its root is within them, and otherwise lets a selective one prove long wins.
pub(crate) fn answer(
    search: Arc<dyn Problem>,
    tables: Option<Arc<Tables>>,
    rules: DrawRules,
    setup: &Setup,
) -> Arc<dyn Problem> {
    if search.ended().is_some() {
        return search;
    }
    let holds_root = |tables: &Arc<Tables>| {
        let is_within = |game: &Vec<Position>| game.last().is_some_and(|root| root.count_pieces() <= tables.pieces());
        game_so_far(setup, rules).filter(is_within).map(|game| (tables.clone(), game))
    };
    let Some((tables, game)) = tables.as_ref().and_then(holds_root) else { return with_prover(search, tables, setup) };
    let affordable = setup.tables.time_limit.map_or(u128::MAX, |limit| limit.as_nanos() / TIME_PER_STATE.as_nanos());
    let most_states = affordable.clamp(LEAST_STATES as u128, MOST_STATES as u128) as usize;
    let calculate = move |host: &mut dyn Host| {
        tables.rule(rules, &game, most_states, &mut polling(host)).map(finding).map_err(failure)
    };
    Calculated::in_place_of(search, "answered from tables", calculate)
}

fn with_prover(search: Arc<dyn Problem>, tables: Option<Arc<Tables>>, setup: &Setup) -> Arc<dyn Problem> {
    let Work::Deepen(tree) = search.clone().work() else { return search };
    let Some((variant, positions)) = tree.is_selective().then(|| setup.draughts_game()).flatten() else {
        return search;
    };
    let tables = tables.unwrap_or_else(|| Arc::new(Tables::shared(&setup.shelf(), 0).in_variant(variant)));
    Arc::new(LongWins { search, tree, tables, positions })
}

fn finding(Ruling { outcome, is_proved, line }: Ruling) -> Finding {
    let score = if is_proved { outcome.score(0) } else { outcome.score(0).signum() * (DECIDED - 1) };
    let depth = Depth::try_from(line.len()).unwrap_or(Depth::MAX);
    Finding { depth, score, drawn: outcome == Outcome::Draw, line, ..Finding::default() }
}
