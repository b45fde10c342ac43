//! The tests of endgame tables. They are one program, so that it is linked once.

mod small_boards;
mod tables;
mod win_search;
