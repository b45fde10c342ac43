//! The first release's constructors, which are handed nothing and so take the catalog's games.

use std::sync::Arc;

use plygrid_proto::Catalog;
use plygrid_store::Replica;

use crate::policy::Schedulers;
use crate::{Cluster, Repertoire, Server, ServerError, ServerOptions, Settings};

impl Default for Repertoire {
    fn default() -> Repertoire {
        Repertoire::new(Arc::new(Catalog::default()), Schedulers::default())
    }
}

impl Cluster {
    /// [`Cluster::with`] the catalog's games and the built-in schedulers.
    pub fn new(settings: Settings, replica: Arc<Replica>) -> Cluster {
        Cluster::with(settings, replica, Repertoire::default())
    }
}

impl Server {
    /// [`Server::open_with`] the catalog's games and the built-in schedulers.
    pub fn open(options: ServerOptions) -> Result<Server, ServerError> {
        Server::open_with(options, Repertoire::default())
    }
}
