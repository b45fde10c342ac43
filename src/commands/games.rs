//! `plygrid games`

use plygrid_run::games;

use crate::failure::Failure;
use crate::output::Output;

pub(crate) fn run(output: Output) -> Result<(), Failure> {
    let mut text = String::new();
    for [name, family, syntax, example] in games::rows() {
        text += &format!("{name} ({family})\n    {syntax}\n    plygrid solve '{example}'\n");
    }
    text += "\nLeft plays X and Right plays O; # is a blocked cell. Join short games with \" + \" for their sum.";
    output.print(&games::to_json(), &text)
}
