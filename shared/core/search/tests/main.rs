//! The tests of the searches. They are one program, so that it is linked once.

mod exact;
mod heap;
mod split_points;
