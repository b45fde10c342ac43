//! The first release's names, and its constructors, which are handed nothing and so take the catalog's games.

pub use crate::Transfer as Errand;

#[cfg(feature = "catalog")]
mod constructors {
    use std::sync::Arc;

    use plygrid_proto::Catalog;
    use plygrid_protocols::hub::EngineCommand;
    use plygrid_store::Replica;
    use plygrid_time::Clock;

    use crate::{Control, Worker, WorkerError};

    impl Control {
        /// [`Control::with`] the catalog's games.
        pub fn new(threads: usize) -> Control {
            Control::with(threads, Arc::new(Catalog::default()))
        }
    }

    impl Worker {
        /// [`Worker::with`] the catalog's games.
        pub fn new(name: String, threads: usize, replica: Replica, clock: Clock) -> Result<Worker, WorkerError> {
            Worker::with(name, threads, replica, clock, Arc::new(Catalog::default()))
        }

        /// Adds engines as [`Catalog::offering`] does.
        pub fn offering(mut self, engines: &[(String, EngineCommand)]) -> Worker {
            self.offered.extend_from_slice(engines);
            self.threads.replace_games(Arc::new(Catalog::offering(&self.offered)));
            self
        }
    }
}
