//! The memory of a job that searches with tables of its own.

use plygrid_memory::Claim;
use plygrid_search::{Host, SearchError, Tally};

/// Waits for the memory of a job's own tables. They shrink alike if they would take more than half the room.
pub(crate) fn reserve_tables<const N: usize>(
    mut sizes: [u64; N],
    host: &mut dyn Host,
) -> Result<([u64; N], Claim), SearchError> {
    while sizes.iter().sum::<u64>() > plygrid_memory::room() as u64 / 2 {
        sizes = sizes.map(|bytes| bytes / 2);
    }
    let is_stopped = || host.poll(Tally::default()).stop;
    let claim = Claim::reserve(sizes.iter().sum::<u64>() as usize, is_stopped);
    Ok((sizes, claim.map_err(|shortage| SearchError::Failed(shortage.to_string()))?.ok_or(SearchError::Stopped)?))
}
