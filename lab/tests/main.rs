//! The tests on the simulator and on a scripted coordinator. They are one program, so that it is linked once.

mod chess_minimax;
mod coordinator;
mod minimax;
mod schedulers;
mod selective;
mod simulator;
mod solves;
