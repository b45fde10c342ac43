//! Graphs that a position names by their files. Only a client may read those.

use crate::sums::{summands, without_impartial};
use crate::{SetupError, game_name};

const GAMES_ON_GRAPHS: [&str; 7] = ["col", "fjords", "graphnogo", "nodekayles", "nogo", "snort", "whex"];

/// The file that a summand names: any after `@`, and without it one that has a folder or an extension.
fn file_of(summand: &str) -> Option<&str> {
    let game = game_name(without_impartial(summand));
    let text =
        summand.split_once(':').filter(|_| GAMES_ON_GRAPHS.iter().any(|name| name.eq_ignore_ascii_case(game)))?.1;
    let text = text.split(';').next()?.trim();
    let is_other_form = text.contains(['|', '\n', '\r']) || text.starts_with([':', '>']) || text.ends_with([')', '}']);
    let is_row = text.chars().all(|symbol| ".XOxo# ".contains(symbol));
    let has_extension = |(stem, extension): (&str, &str)| {
        let is_word = extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric);
        is_word && !stem.is_empty() && extension.len() > 1
    };
    let is_path = text.contains(['/', '\\']) || text.rsplit_once('.').is_some_and(has_extension);
    text.strip_prefix('@').or((is_path && !is_other_form && !is_row).then_some(text))
}

/// The position with the graph of each file that it names in place of the name. `read` gives a file's text.
pub fn with_graphs<E: ToString>(
    position: &str,
    read: impl Fn(&str) -> Result<String, E>,
) -> Result<String, SetupError> {
    let summands = summands(position);
    if summands.iter().all(|summand| file_of(summand).is_none()) {
        return Ok(position.into());
    }
    let filled = |summand: &str| {
        let Some(file) = file_of(summand) else { return Ok(summand.to_owned()) };
        let text = read(file).map_err(|error| SetupError::new("position", error))?;
        let graph = plygrid_rulesets::read_graph_file(&text).map_err(|fault| {
            let line = 1 + text.chars().take(fault.column(&text) - 1).filter(|&symbol| symbol == '\n').count();
            SetupError::new("position", format!("{}, line {line}: {}", file.escape_debug(), fault.cause))
        })?;
        let settings = summand.find(';').map_or("", |start| &summand[start..]);
        Ok(format!("{}:{graph}{settings}", game_name(summand)))
    };
    Ok(summands.into_iter().map(filled).collect::<Result<Vec<_>, _>>()?.join(" + "))
}
