//! The `plygrid` command: parsing and printing only.

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::failure::{Failure, exit_status};
use crate::output::{Output, note};
use crate::{files, memory, process};

/// A distributed game-tree search cluster for draughts and combinatorial games.
#[derive(Parser)]
#[command(name = "plygrid", version, max_term_width = 120)]
#[command(after_help = "Try: plygrid solve draughts:start --depth 14, or plygrid solve domineering:6x6")]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    /// Stop, as on SIGTERM, when standard input is closed
    #[arg(long, hide = true)]
    end_with_stdin: bool,
    #[command(flatten)]
    files: files::FileOptions,
    #[command(flatten)]
    memory: memory::MemoryOptions,
}

/// The commands, by what people come to do.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Solve", &["solve", "verify", "games", "moves", "graph", "play"]),
    ("Run a cluster", &["serve", "coordinator", "worker", "status", "latency", "job", "store"]),
    ("Measure", &["lab", "bench", "perft"]),
    ("Draughts", &["analyze", "check", "book", "replay", "tables", "match", "hub", "dxp", "train", "tune"]),
    ("Game theory", &["value", "compare", "table", "octal", "genus", "quotient", "oracle"]),
    ("Shell", &["completions"]),
];

/// clap lists commands under one heading only, so the list is written here.
fn with_groups(command: clap::Command) -> clap::Command {
    let (bold, title) = (command.get_styles().get_literal(), command.get_styles().get_header());
    let row = |name: &&str| {
        let about = command.find_subcommand(name)?.get_about()?;
        Some(format!("  {bold}{name:<13}{bold:#}{about}\n"))
    };
    let group = |(heading, names): (&str, &[&str])| {
        format!("{title}{heading}:{title:#}\n{}\n", String::from_iter(names.iter().filter_map(row)))
    };
    let list = GROUPS.map(group).concat() + &format!("{title}Options:{title:#}\n");
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{{options}}{{after-help}}"))
}

/// Compose, Kubernetes and shell scripts pass a variable that was never given a value as an empty one.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |name| std::env::var(name).is_ok_and(|value| value.trim().is_empty());
    command
        .mut_args(|argument| {
            if argument.get_env().map(ToOwned::to_owned).is_some_and(is_empty) { argument.env(None) } else { argument }
        })
        .mut_subcommands(without_empty_variables)
}

/// Runs the whole command line on this process's arguments, with every game and scheduler that has been registered.
pub fn main() -> ExitCode {
    let Err(failure) = run() else { return ExitCode::SUCCESS };
    note(&format!("error: {failure}"));
    exit_status(&failure).into()
}

fn run() -> Result<(), Failure> {
    process::resolve_names_without_modules();
    let matches = memory::divide(without_empty_variables(with_groups(Cli::command())))?;
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if cli.end_with_stdin {
        process::end_with_stdin()?;
    }
    let files = cli.files.open(cli.command.data_folder());
    cli.command.run(&files, Output { json: cli.json })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_help_lists_each_command_once() {
        let help = super::with_groups(super::Cli::command()).render_help().to_string();
        for command in super::Cli::command().get_subcommands() {
            assert_eq!(help.matches(&format!("\n  {} ", command.get_name())).count(), 1, "{}", command.get_name());
        }
    }

    fn faults_in_help(command: &clap::Command) -> Vec<String> {
        let mut faults = Vec::from_iter(command.get_subcommands().flat_map(faults_in_help));
        let helps = command.get_arguments().map(|argument| (argument.get_id().as_str(), argument.get_help()));
        for (name, help) in helps.chain([("itself", command.get_about())]) {
            let help = help.map(ToString::to_string).unwrap_or_default();
            if !help.starts_with(char::is_uppercase) || help.ends_with('.') {
                faults.push(format!("{}, {name}: {help:?}", command.get_name()));
            }
        }
        faults
    }

    #[test]
    fn every_command_and_flag_has_help_in_one_style() {
        assert_eq!(faults_in_help(&super::Cli::command()), [""; 0]);
        super::Cli::command().debug_assert();
    }
}
