//! What every cluster that this program starts or simulates is handed.

use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;
use plygrid_coordinator::Repertoire;
use plygrid_coordinator::policy::{Context, Policy, Schedulers};
use plygrid_jobs::Catalog;

static SCHEDULERS: LazyLock<RwLock<Schedulers>> = LazyLock::new(RwLock::default);

/// Lets jobs name a scheduling policy. `new` is called once for each job. Only the coordinator needs it.
pub fn register_scheduler<P: Policy + 'static>(name: &'static str, new: impl Fn(Context) -> P + Send + Sync + 'static) {
    SCHEDULERS.write().insert(name, new);
}

/// The schedulers that are built in or registered.
pub fn scheduler_names() -> Vec<&'static str> {
    SCHEDULERS.read().names().collect()
}

/// Those, and a catalog's games.
pub fn repertoire(catalog: Catalog) -> Repertoire {
    Repertoire::new(Arc::new(catalog), SCHEDULERS.read().clone())
}
