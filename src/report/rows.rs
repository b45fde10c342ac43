//! Printing a batch's rows as they come.

use plygrid_run::{Batch, Files};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::output::{Output, print_if_read, print_text};
use crate::progress::Progress;
use crate::target::TargetOptions;

/// Prints a row, given as JSON and as text.
type Print<'a> = &'a mut dyn FnMut(&Value, &str) -> Result<(), Failure>;

/// Prints the rows of `run`. The JSON is one object with the list `name`, even if the run fails after its first row.
pub(crate) fn print_rows(
    name: &str,
    header: &str,
    output: Output,
    progress: &Progress,
    run: impl FnOnce(Print) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut has_begun = false;
    let mut is_read = true;
    let ran = run(&mut |json, text| {
        let line = match (output.json, has_begun) {
            (true, false) => format!("{{\"{name}\":[{json}"),
            (true, true) => format!(",{json}"),
            (false, false) => format!("{header}{text}"),
            (false, true) => text.into(),
        };
        has_begun = true;
        is_read = progress.aside(|| print_if_read(&line))?;
        if is_read { Ok(()) } else { Err(Failure::failed("nobody reads the output")) }
    });
    if has_begun && output.json {
        progress.aside(|| print_text("]}"))?;
    }
    if is_read { ran } else { Ok(()) }
}

/// Runs calculations, and prints them as tab-separated rows under a header.
pub(crate) fn print_reports(
    batch: Batch,
    target: &TargetOptions,
    files: &Files,
    header: &str,
    text: impl Fn(&Value) -> String + Send,
    output: Output,
) -> Result<(), Failure> {
    target.with_session(files, |session| {
        let progress = Progress::of(1);
        print_rows("results", &format!("{header}\n"), output, &progress, |print| {
            batch.calculate(session, &progress, text, |mut row| {
                row.result["input"] = json!(row.input);
                print(&row.result, &format!("{}\t{}", row.input, row.text))
            })
        })
    })
}
