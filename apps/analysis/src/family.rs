//! A position with parameters, such as `toads:X{a}.{b}O{a}`.

use plygrid_catalog::MAX_POSITION_BYTES;
use plygrid_run::RunError;

/// A parameter in braces, perhaps with a factor and an offset: `{2n+1}`.
struct Blank {
    parameter: usize,
    factor: i64,
    offset: i64,
    /// What it repeats. If that is empty, it stands for its number.
    repeated: String,
}

pub(super) struct Family {
    /// In the order of their first use.
    pub(super) parameters: Vec<String>,
    /// Each with the text before it.
    blanks: Vec<(String, Blank)>,
    ending: String,
}

fn is_cell(symbol: char) -> bool {
    "XO.#".contains(symbol)
}

/// The name, the factor and the offset.
fn read_blank(text: &str) -> Option<(&str, i64, i64)> {
    let (term, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let name = term.trim_start_matches(|symbol: char| symbol.is_ascii_digit());
    let number =
        |text: &str, usual| if text.is_empty() { Some(usual) } else { text.parse::<i16>().ok().map(i64::from) };
    let (factor, offset) = (number(&term[..term.len() - name.len()], 1)?, number(offset, 0)?);
    (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic())).then_some((name, factor, offset))
}

/// Takes a cell, or cells in brackets, off the end of a text. After a digit, `X` and `.` are no cells.
fn take_cells(text: &mut String) -> String {
    let group = text.strip_suffix(')').and_then(|inside| inside.rsplit_once('('));
    let is_cells = |cells: &str| !cells.is_empty() && cells.chars().all(|symbol| is_cell(symbol) || symbol == '|');
    let (kept, cells) = match (group, text.strip_suffix(is_cell)) {
        (Some((kept, cells)), _) if is_cells(cells) => (kept.len(), cells.to_owned()),
        (_, Some(kept)) if !kept.ends_with(char::is_numeric) => (kept.len(), text[kept.len()..].to_owned()),
        _ => (text.len(), String::new()),
    };
    text.truncate(kept);
    cells
}

impl Family {
    /// Other braces, as in `tree:{0|{n}}`, stay as they are.
    pub(super) fn read(text: &str) -> Family {
        let mut family = Family { parameters: Vec::new(), blanks: Vec::new(), ending: String::new() };
        let mut pieces = text.split('{');
        family.ending.extend(pieces.next());
        for piece in pieces {
            let blank = piece.split_once('}').and_then(|(inside, rest)| Some((read_blank(inside)?, rest)));
            let Some(((name, factor, offset), rest)) = blank else {
                family.ending += &format!("{{{piece}");
                continue;
            };
            let known = family.parameters.iter().position(|known| known == name);
            let parameter = known.unwrap_or(family.parameters.len());
            family.parameters.extend(known.is_none().then(|| name.to_owned()));
            let mut before = std::mem::replace(&mut family.ending, rest.into());
            let repeated = take_cells(&mut before);
            family.blanks.push((before, Blank { parameter, factor, offset, repeated }));
        }
        family
    }

    /// The position for these values of the parameters.
    pub(super) fn member(&self, values: &[u16]) -> Result<String, RunError> {
        let mut position = String::new();
        for (before, Blank { parameter, factor, offset, repeated }) in &self.blanks {
            let number = factor * i64::from(values[*parameter]) + offset;
            position += before;
            if repeated.is_empty() {
                position += &number.to_string();
                continue;
            }
            let fits = |count: &usize| position.len() + count.saturating_mul(repeated.len()) <= MAX_POSITION_BYTES;
            let count = usize::try_from(number).ok().filter(fits);
            let refusal = || RunError::BadInput(format!("{repeated} cannot be repeated {number} times"));
            position += &repeated.repeat(count.ok_or_else(refusal)?);
        }
        Ok(position + &self.ending)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_repeats_cells_and_is_otherwise_a_number() {
        for (family, position) in [
            ("toads:X{a}.{b}O{a}", "toads:XX...OO"),
            ("nodekayles:petersen({n},2)", "nodekayles:petersen(2,2)"),
            ("cram:{rows}x{cols}", "cram:2x3"),
            ("cram:3X{2n+1}", "cram:3X5"),
            ("clobber:(XO){n}X", "clobber:XOXOX"),
            ("tree:{{n}|{0|{m-4}}} + octal/0.{m}:{n}", "tree:{2|{0|-1}} + octal/0.3:2"),
        ] {
            assert_eq!(Family::read(family).member(&[2, 3]).unwrap(), position);
        }
        assert!(Family::read("toads:X{n-3}").member(&[2]).unwrap_err().to_string().contains("-1 times"));
    }
}
