//! The `plygrid` command.

fn main() -> std::process::ExitCode {
    plygrid::main()
}
