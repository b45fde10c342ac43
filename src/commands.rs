//! The subcommands, a file each.

mod analyze;
mod bench;
mod book;
mod check;
mod completions;
mod coordinator;
mod dxp;
mod games;
mod genus;
mod graph;
mod hub;
mod job;
mod lab;
mod latency;
mod matches;
mod moves;
mod octal;
mod oracle;
mod perft;
mod play;
mod quotient;
pub(crate) mod replay;
mod serve;
mod solve;
mod status;
mod store;
mod table;
mod tables;
mod train;
mod tune;
mod value;
mod verify;
mod worker;

use clap::Subcommand;
use plygrid_run::Files;

use crate::failure::Failure;
use crate::output::Output;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Search a position, here or on a cluster
    Solve(Box<solve::Options>),
    /// Analyse a file of draughts games, and write annotated PDN, JSON and an HTML report
    Analyze(Box<analyze::Options>),
    /// Build, query or export an opening book of draughts
    #[command(subcommand)]
    Book(book::Action),
    /// Check draughts compositions: whether each solution wins, and its side solutions and duals
    Check(Box<check::Options>),
    /// Tabulate a family of positions, such as every board in a range of sizes
    Table(Box<table::Options>),
    /// Build, list or check the endgame tables of draughts
    #[command(subcommand)]
    Tables(tables::Action),
    /// Check a proof, without the solver
    Verify(verify::Options),
    /// Play against the solver
    Play(play::Options),
    /// Be a draughts engine that speaks Hub on standard input and output
    Hub(crate::settings::PlayerOptions),
    /// Play draughts against another program over DXP
    Dxp(dxp::Options),
    /// Play a draughts match against another program, or against other settings
    Match(Box<matches::Options>),
    /// List the games, with their syntax
    Games,
    /// Give a short game's canonical value, temperature and mean
    Value(value::Options),
    /// Compare two short games: equal, less, greater or confused
    Compare(value::CompareOptions),
    /// Compute an octal game's nim values, and prove their period
    Octal(octal::Options),
    /// Give the misère genus of a sum of heaps
    Genus(genus::Options),
    /// Build, query or verify a solution of a misère octal game for all heaps
    #[command(subcommand)]
    Oracle(oracle::Action),
    /// Derive and verify the misère quotient of an octal game
    Quotient(Box<quotient::Options>),
    /// List a position's legal moves
    Moves(moves::Options),
    /// Count the move sequences of a given length
    Perft(perft::Options),
    /// Draw a game tree, a transition diagram or a recorded game, as DOT or SVG
    Graph(graph::Options),
    /// Check the games of a PDN or PGN file, move by move
    Replay(replay::Options),
    /// Learn weights for the draughts evaluation, from self-play games
    Train(train::Options),
    /// Tune the search's margins, or other settings of the draughts player, by self-play games
    Tune(Box<tune::Options>),
    /// Run a cluster in this process, with the dashboard
    Serve(serve::Options),
    /// Run a coordinator
    Coordinator(coordinator::Options),
    /// Run a worker
    Worker(worker::Options),
    /// Show a cluster's workers and queue
    Status(status::Options),
    /// Show or set the latency that a running cluster adds to each hop
    Latency(latency::Options),
    /// List, show, wait for or cancel a cluster's jobs
    Job(job::Options),
    /// Inspect, check, export or import the data folder of a stopped process
    Store(store::Options),
    /// Run an experiment
    #[command(subcommand)]
    Lab(lab::Experiment),
    /// Time a fixed search, whose node count is this build's signature
    Bench(bench::Options),
    /// Print a shell's completion script
    Completions(completions::Options),
}

impl Command {
    /// The data folder of a coordinator or a worker.
    pub(crate) fn data_folder(&self) -> Option<&std::path::Path> {
        match self {
            Command::Coordinator(options) => Some(&options.data),
            Command::Worker(options) => options.data.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn run(self, files: &Files, output: Output) -> Result<(), Failure> {
        match self {
            Command::Solve(options) => solve::run(*options, files, output),
            Command::Analyze(options) => analyze::run(*options, files, output),
            Command::Book(action) => book::run(action, files, output),
            Command::Check(options) => check::run(*options, files, output),
            Command::Table(options) => table::run(*options, files, output),
            Command::Tables(action) => tables::run(action, files, output),
            Command::Verify(options) => verify::run(options, files, output),
            Command::Play(options) => play::run(options, files, output),
            Command::Hub(options) => hub::run(&options, files),
            Command::Dxp(options) => dxp::run(options, files, output),
            Command::Match(options) => matches::run(*options, files, output),
            Command::Games => games::run(output),
            Command::Value(options) => value::run(options, files, output),
            Command::Compare(options) => value::compare(options, files, output),
            Command::Octal(options) => octal::run(options, files, output),
            Command::Genus(options) => genus::run(&options, output),
            Command::Oracle(action) => oracle::run(action, files, output),
            Command::Quotient(options) => quotient::run(*options, files, output),
            Command::Moves(options) => moves::run(options, files, output),
            Command::Perft(options) => perft::run(options, files, output),
            Command::Graph(options) => graph::run(options, files, output),
            Command::Replay(options) => replay::run(&options, files, output),
            Command::Train(options) => train::run(&options, files, output),
            Command::Tune(options) => tune::run(*options, files, output),
            Command::Serve(options) => serve::run(options, files, output),
            Command::Coordinator(options) => coordinator::run(options, files, output),
            Command::Worker(options) => worker::run(options, files),
            Command::Status(options) => status::run(&options, output),
            Command::Latency(options) => latency::run(&options, output),
            Command::Job(options) => job::run(options, output),
            Command::Store(options) => store::run(options, output),
            Command::Lab(experiment) => lab::run(experiment, files, output),
            Command::Bench(options) => bench::run(&options, output),
            Command::Completions(options) => completions::run(&options),
        }
    }
}
