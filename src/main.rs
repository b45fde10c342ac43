//! The `plygrid` command: parsing and printing only.

mod access;
mod commands;
mod engines;
mod failure;
mod files;
mod options;
mod output;
mod process;
mod progress;
mod report;
mod searching;
mod settings;
mod tables;
mod venue;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use output::Output;

/// A distributed game-tree search cluster for draughts and combinatorial games.
#[derive(Parser)]
#[command(name = "plygrid", version, max_term_width = 120)]
#[command(after_help = "Try: plygrid solve draughts:start --depth 14, or plygrid solve domineering:6x6")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(flatten)]
    files: files::FileOptions,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    cli.files.open(cli.command.data_folder());
    match cli.command.run(Output::new(cli.json)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
