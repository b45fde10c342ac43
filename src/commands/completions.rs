//! `plygrid completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::failure::Failure;
use crate::output::print_text;

#[derive(Args)]
pub(crate) struct Options {
    /// The shell that will read it
    shell: Shell,
}

pub(crate) fn run(options: &Options) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut crate::cli::Cli::command(), "plygrid", &mut script);
    print_text(&String::from_utf8_lossy(&script))
}
