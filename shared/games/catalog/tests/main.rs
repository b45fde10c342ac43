//! The tests of every game. They are one program, so that it is linked once.

mod any_text;
mod arguments;
mod claims;
mod conformance;
mod graphs;
mod knowledge;
mod naive;
mod rules;
