//! The tests of heap games. They are one program, so that it is linked once.

mod code;
mod common;
mod genus;
mod normal;
mod oracle;
mod oracle_file;
mod quotient;
