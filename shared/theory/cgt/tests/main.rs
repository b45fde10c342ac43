//! The tests of canonical forms. They are one program, so that it is linked once.

mod measures;
mod notation;
mod random;
mod twin;
