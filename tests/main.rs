//! The tests that run the binary or the library. They are one program, so that it is linked once.

mod access;
mod analyze;
mod bad_entries;
mod batch;
mod chess;
mod cluster;
mod common;
mod compositions;
mod connections;
mod dashboard;
mod faults;
mod games;
mod gdl;
mod graph;
mod history;
mod input;
mod lab;
mod library;
mod links;
mod memory;
mod playing;
mod reports;
mod solve;
mod tables;
mod train;
mod values;
