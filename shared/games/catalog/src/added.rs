//! The games that a program registers as it starts.

use std::sync::{PoisonError, RwLock};

use plygrid_game::{Evaluation, Notation};
use plygrid_rulesets::{Fault, Reading};

use crate::draughts::erase;
use crate::games::{Listing, Way, games};
use crate::sums::{summands, without_impartial};
use crate::{Calculation, Loaded, Setup, SetupError, game_name, is_draughts};

pub(crate) type Load = dyn Fn(&Setup) -> Loaded + Sync;

static ADDED: RwLock<Vec<Listing>> = RwLock::new(Vec::new());

pub(crate) fn all() -> Vec<Listing> {
    ADDED.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// The registered game that a position names.
pub(crate) fn find(position: &str) -> Option<Listing> {
    all().into_iter().find(|game| game.name.eq_ignore_ascii_case(game_name(position)))
}

fn add(syntax: &'static str, example: &'static str, way: Way) -> Result<(), SetupError> {
    let name = example.split_once(':').map_or("", |(name, _)| name);
    let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-/".contains(&byte));
    if !is_plain || is_draughts(name) {
        let form = "two or more of a-z, 0-9 and -, and a colon";
        return Err(SetupError::new("position", format!("the example {example:?} must begin with {form}")));
    } else if games().any(|game| game.name == name || game.open_name() == name.split('/').next()) {
        return Err(SetupError::new("position", format!("there is already a game called {name}")));
    }
    ADDED.write().unwrap_or_else(PoisonError::into_inner).push(Listing { name, family: "added", syntax, example, way });
    Ok(())
}

/// Adds a game that is searched depth by depth, always exactly. `example` is a position, whose text before the colon
/// becomes the game's name. `read` takes the text after it, and its error is for the user.
pub fn register_game<G: Notation, E: Evaluation<G>>(
    syntax: &'static str,
    example: &'static str,
    read: impl Fn(&str) -> Result<(G, E, G::State), String> + Sync + 'static,
) -> Result<(), SetupError> {
    let load = move |setup: &Setup| {
        setup.refuse_combinatorial_options(game_name(setup.position))?;
        let text = setup.position.split_once(':').map_or("", |(_, text)| text.trim());
        let (game, evaluation, state) =
            read(text).map_err(|cause| SetupError::new("position", format!("bad position: {cause}")))?;
        erase(game, evaluation, state, &Setup { selective: false, ..*setup })
    };
    add(syntax, example, Way::AddedGame(Box::leak(Box::new(load))))
}

/// The same for a combinatorial game, which can then be solved, valued, proved and summed with any other.
/// The error of `read` is a [`Fault`], or a `String` about the whole text.
pub fn register_ruleset<E: Into<Fault> + 'static>(
    syntax: &'static str,
    example: &'static str,
    read: fn(&str) -> Result<Reading, E>,
) -> Result<(), SetupError> {
    let read = move |_: &str, text: &str| read(text).map_err(|fault| fault.into().or_at(text));
    add(syntax, example, Way::Ruleset(Box::leak(Box::new(read))))
}

/// The names of the registered games.
pub fn added_games() -> Vec<String> {
    all().iter().map(|game| game.name.into()).collect()
}

impl Setup<'_> {
    /// The names of the registered games that it uses.
    pub fn added_games(&self) -> Vec<String> {
        let other =
            if let Some(Calculation::Value { compared_with, .. }) = self.calculation { compared_with } else { "" };
        let summands = [self.position, other].into_iter().flat_map(summands).map(without_impartial);
        summands.filter_map(find).map(|game| game.name.into()).collect()
    }
}
