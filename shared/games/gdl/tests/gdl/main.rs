//! Tests of the readers and both reasoners, through the public interface.

mod fuzz;
mod limits;
mod meaning;
mod play;
mod reading;
mod twins;
