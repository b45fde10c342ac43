//! Games written in GDL. Their rules come with the job, and a process compiles them once.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, OnceLock};

use lru::LruCache;
use plygrid_game::Key;
use plygrid_gdl::{Description, Machine, ParseError};
use plygrid_memory::Idle;
use plygrid_solver::GeneralGame;

use crate::{Loaded, Setup, SetupError, game_name};

/// How many compiled rules, and how many positions, a process keeps.
const KEPT: NonZeroUsize = NonZeroUsize::new(32).unwrap();

/// Results that are slow to make.
struct Kept<T, E>(LazyLock<Idle<LruCache<Key, Slot<T, E>>>>);

type Slot<T, E> = Arc<OnceLock<Result<Arc<T>, E>>>;

static MACHINES: Kept<Machine, ParseError> = Kept(LazyLock::new(Idle::default));
/// A position remembers how it is to be solved, which takes some random games to decide.
static GAMES: Kept<GeneralGame, String> = Kept(LazyLock::new(Idle::default));

impl<T, E: Clone> Kept<T, E> {
    fn get(&self, key: Key, make: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let empty = || LruCache::new(KEPT);
        let slot = self.0.with(empty, |slots| slots.get_or_insert(key, Slot::default).clone());
        // An error is not kept, since it may come of a passing shortage of memory.
        let forget = |_: &E| drop(self.0.with(empty, |slots| slots.pop(&key)));
        slot.get_or_init(|| make().map(Arc::new)).clone().inspect_err(forget)
    }
}

/// The file that a `gdl:` position names, and the moves after its `;moves=`.
fn split(position: &str) -> Option<(&str, &str)> {
    let (_, text) = position.split_once(':').filter(|_| game_name(position).eq_ignore_ascii_case("gdl"))?;
    let (file, moves) = text.split_once(";moves=").unwrap_or((text, ""));
    Some((file.trim(), moves))
}

/// The file that a position names, if it is a GDL game. Only a client may read it.
pub fn rules_file(position: &str) -> Option<&str> {
    let is_sum = |file: &str| file.contains(':') && crate::sums::summands(file).len() > 1;
    split(position).map(|(file, _)| file).filter(|file| !is_sum(file))
}

/// What is legal in a rules file, and yet may not be what its author meant.
pub fn rules_warnings(rules: &str) -> Vec<String> {
    Description::parse(rules).map_or(Vec::new(), |description| description.warnings().to_vec())
}

pub(crate) fn load(file: &str, setup: &Setup) -> Loaded {
    setup.refuse_combinatorial_options("a game written in GDL")?;
    if setup.rules.is_empty() {
        return Err(SetupError::new(
            "rules",
            format!("{} is empty, or was not sent as the job's rules", file.escape_debug()),
        ));
    }
    let bad = |error: ParseError| {
        SetupError::new("rules", format!("{}:{}:{}: {}", file.escape_debug(), error.line, error.column, error.cause))
    };
    let description = Description::parse(setup.rules).map_err(bad)?;
    let rules = description.key();
    let machine = MACHINES.get(rules, || Machine::compile(&description)).map_err(bad)?;
    let moves = format!("{} {}", split(setup.position).unwrap_or_default().1, setup.moves);
    let asked = Key::of_bytes(format!("{:?}", (rules, file, &moves, setup.approach, setup.salt)).as_bytes());
    let game = GAMES.get(asked, || GeneralGame::new(file, (machine, rules), &moves, setup.approach, setup.salt));
    Ok(game.map_err(|cause| SetupError::new(if moves.trim().is_empty() { "rules" } else { "moves" }, cause))?)
}
