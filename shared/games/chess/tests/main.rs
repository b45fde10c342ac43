//! The tests of chess. They are one program, so that it is linked once.

mod pgn;
mod positions;
