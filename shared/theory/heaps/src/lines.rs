//! Reading the files of oracles and quotients, in which each line begins with a keyword.

/// What is wrong with such a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct LineError {
    /// The line at fault, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: String,
}

/// The lines that say something, in lower case and without comments.
pub(crate) struct Lines<'a> {
    rest: std::str::Lines<'a>,
    number: usize,
    /// Empty at the end of the file.
    pub(crate) current: String,
    most_bytes: usize,
}

impl Lines<'_> {
    /// Has `read` take the lines, of at most `most_bytes` each, up to the last, which is `end`.
    pub(crate) fn read<T>(
        text: &str,
        most_bytes: usize,
        read: fn(&mut Lines) -> Result<T, String>,
    ) -> Result<T, LineError> {
        let rest = text.trim_start_matches('\u{feff}').lines();
        let mut lines = Lines { rest, number: 0, current: String::new(), most_bytes };
        let mut read_all = || {
            lines.advance()?;
            let value = read(&mut lines)?;
            let is_last = lines.required("end", |words| Ok(words.is_empty()))? && lines.current.is_empty();
            if is_last { Ok(value) } else { Err("text follows `end`".into()) }
        };
        read_all().map_err(|cause| LineError { line: lines.number.max(1), cause })
    }

    fn advance(&mut self) -> Result<(), String> {
        self.current.clear();
        while self.current.is_empty()
            && let Some(line) = self.rest.next()
        {
            self.number += 1;
            let content = line.split('#').next().unwrap_or("").trim();
            if content.len() > self.most_bytes {
                return Err(format!("the line is longer than {} bytes", self.most_bytes));
            }
            self.current = content.to_ascii_lowercase();
        }
        Ok(())
    }

    /// If the line starts with `keyword`, reads its other words and moves on.
    pub(crate) fn optional<T>(
        &mut self,
        keyword: &str,
        read: impl FnOnce(&[&str]) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let words: Vec<&str> = self.current.split_whitespace().collect();
        if words.first() != Some(&keyword) {
            return Ok(None);
        }
        let value = read(&words[1..])?;
        self.advance().map(|()| Some(value))
    }

    pub(crate) fn required<T>(
        &mut self,
        keyword: &str,
        read: impl FnOnce(&[&str]) -> Result<T, String>,
    ) -> Result<T, String> {
        self.optional(keyword, read)?.ok_or_else(|| self.unexpected(keyword))
    }

    pub(crate) fn unexpected(&self, wanted: &str) -> String {
        match self.current.chars().take(40).collect::<String>() {
            start if start.is_empty() => format!("expected `{wanted}`, but the file ends"),
            start => format!("expected `{wanted}`, found {start:?}"),
        }
    }
}

pub(crate) fn read_number(word: &str, least: usize, most: usize) -> Result<usize, String> {
    let number = word.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("{word:?} is not a number from {least} to {most}"))
}
