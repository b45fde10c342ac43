//! A recorded game, whatever the format of its file.

/// One game of a file, played through as far as it is legal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Its place in the file, from 1.
    pub number: usize,
    /// The line on which it begins.
    pub line: usize,
    /// Names and values, in the file's order.
    pub tags: Vec<(String, String)>,
    /// The first position, as `GAME:TEXT`.
    pub start: String,
    /// The main line, in standard notation.
    pub moves: Vec<String>,
    /// The position after those moves, unless the first position could not be read.
    pub final_fen: Option<String>,
    /// The result that ends the moves, such as `1-0`.
    pub result: Option<&'static str>,
    /// The first thing wrong with it, with the game's number and the line.
    pub error: Option<String>,
}

impl Record {
    /// The value of a tag, whatever the case of its name.
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}
