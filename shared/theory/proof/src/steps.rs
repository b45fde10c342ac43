//! The steps of the second format. Each situation that has a move begins with one.

/// The game goes on, as in the first format.
pub(crate) const PLAY: usize = 0;
/// An equal game has been proved.
pub(crate) const EQUAL: usize = 1;
/// The values of the components decide. A cut of each large one follows.
pub(crate) const VALUES: usize = 2;
/// The player has a threat or a connection, which follows.
pub(crate) const CHAIN: usize = 3;
