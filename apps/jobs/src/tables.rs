//! Choosing the endgame tables that a job uses.

use plygrid_files::Shelf;
use plygrid_proto::{JobSpec, TableRequest, job_spec};
use plygrid_tables::{MAX_PIECES_IN_PARTS, Slice};

use crate::Load;

/// A job and the endgame tables.
pub trait UseTables {
    /// The job that builds a table.
    fn building(table: Slice) -> JobSpec;

    /// The reverse.
    fn table_to_build(&self) -> Option<Slice>;

    /// The root's material, if the job is one that can use tables.
    fn slice(&self) -> Option<Slice>;

    /// Uses the tables of as many pieces as it can, up to `most`: the shelf must have every one that play can reach.
    fn with_tables(self, most: u32, shelf: &Shelf) -> JobSpec;
}

impl UseTables for JobSpec {
    fn building(table: Slice) -> JobSpec {
        let calculation = Some(job_spec::Calculation::Table(TableRequest {}));
        JobSpec { position: table.file(), calculation, ..JobSpec::default() }
    }

    fn table_to_build(&self) -> Option<Slice> {
        let Some(job_spec::Calculation::Table(_)) = self.calculation else { return None };
        Slice::named(&self.position)
    }

    fn slice(&self) -> Option<Slice> {
        if self.exact { None } else { self.setup().slice() }
    }

    fn with_tables(self, most: u32, shelf: &Shelf) -> JobSpec {
        let usable = |slice: Slice| {
            let missing = slice.reachable(most).into_iter().find(|table| !shelf.has(&table.file()));
            missing.map_or(most.min(MAX_PIECES_IN_PARTS).min(slice.pieces()), |table| table.pieces() - 1)
        };
        JobSpec { tables: Some(self.slice().map(usable).filter(|&pieces| pieces >= 2).unwrap_or(0)), ..self }
    }
}
