//! A table's entries as text, CSV, Markdown or LaTeX.

use clap::ValueEnum;

use crate::output::as_cell;

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Csv,
    #[value(alias = "md")]
    Markdown,
    /// A whole document, whose tabular needs no package
    #[value(alias = "tex")]
    Latex,
}

const LONGEST_ENTRY: usize = 20;

/// What the notation of values is in LaTeX's mathematics. The longer spellings come first.
const MATHEMATICS: [(&str, &str); 15] = [
    ("+-", r"{\pm}"),
    ("^<", r"{\uparrow}^{"),
    ("v<", r"{\downarrow}_{"),
    (">", "}"),
    ("^[", r"{\uparrow}^{["),
    ("v[", r"{\downarrow}_{["),
    ("]", "]}"),
    ("^", r"{\uparrow}"),
    ("v", r"{\downarrow}"),
    ("*", r"{\ast}"),
    ("{", r"\{"),
    ("}", r"\}"),
    ("Tiny", r"\mathrm{Tiny}"),
    ("Miny", r"\mathrm{Miny}"),
    ("-", "{-}"),
];

impl Format {
    /// The first line and the first column are headings. If `are_values`, the other entries are canonical values.
    pub(super) fn write(self, lines: &[Vec<String>], are_values: bool) -> String {
        match self {
            Format::Text => text(lines),
            Format::Csv => csv(lines),
            Format::Markdown => markdown(lines, are_values),
            Format::Latex => latex(lines, are_values),
        }
    }
}

/// Each column is as wide as its own entries need. A long entry is replaced by a number, and given below the table.
fn text(lines: &[Vec<String>]) -> String {
    let mut lines = lines.to_vec();
    let mut notes = String::new();
    let entries = lines.iter_mut().skip(1).flat_map(|line| &mut line[1..]);
    for (number, entry) in (1..).zip(entries.filter(|entry| entry.len() > LONGEST_ENTRY)) {
        notes += &format!("\n({number}) {entry}");
        *entry = format!("({number})");
    }
    let widest = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..lines[0].len()).map(|column| widest(column) + if column == 0 { 0 } else { 2 }));
    let line =
        |line: &Vec<String>| String::from_iter(line.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}")));
    String::from_iter(lines.iter().map(|cells| line(cells) + "\n")) + &notes
}

fn csv(lines: &[Vec<String>]) -> String {
    let lines = each_entry(lines, false, |entry, _| as_cell(entry));
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written = lines.iter().try_for_each(|line| writer.write_record(line)).ok().and(writer.into_inner().ok());
    String::from_utf8(written.expect("a vector takes any row")).expect("the entries are text")
}

/// Changes every entry. `change` is told whether it is a canonical value.
fn each_entry(lines: &[Vec<String>], are_values: bool, change: impl Fn(&str, bool) -> String) -> Vec<Vec<String>> {
    let line = |(row, line): (usize, &Vec<String>)| {
        line.iter().enumerate().map(|(column, entry)| change(entry, are_values && row > 0 && column > 0)).collect()
    };
    lines.iter().enumerate().map(line).collect()
}

fn markdown(lines: &[Vec<String>], are_values: bool) -> String {
    let mut lines = each_entry(lines, are_values, |entry, is_value| match is_value {
        true => format!("`{}`", entry.replace('|', r"\|")),
        false => entry.replace('\\', r"\\"),
    });
    lines.insert(1, vec!["---:".into(); lines[0].len()]);
    lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect()
}

fn latex(lines: &[Vec<String>], are_values: bool) -> String {
    let lines = each_entry(lines, are_values, |entry, is_value| match is_value {
        true => format!("${}$", mathematics(entry)),
        false => entry.replace('\\', r"$\backslash$").replace('-', "$-$"),
    });
    let rows = Vec::from_iter(lines.iter().map(|line| format!("{} \\\\\n", line.join(" & "))));
    let (columns, body) = ("c".repeat(lines[0].len() - 1), format!("{}\\hline\n{}", rows[0], rows[1..].concat()));
    let tabular = format!("\\begin{{tabular}}{{r|{columns}}}\n{body}\\end{{tabular}}");
    // It is shrunk to the page if it is wider.
    let sized = format!(
        "\\sbox0{{{tabular}}}\n\\ifdim\\wd0>\\linewidth\\resizebox{{\\linewidth}}{{!}}{{\\box0}}\\else\\box0\\fi"
    );
    format!(
        "\\documentclass{{article}}\n\\usepackage{{graphicx}}\n\\begin{{document}}\n\\noindent\n{sized}\n\\end{{document}}\n"
    )
}

fn mathematics(mut value: &str) -> String {
    let mut written = String::new();
    while !value.is_empty() {
        let known = MATHEMATICS.into_iter().find(|(spelling, _)| value.starts_with(spelling));
        let symbol = &value[..value.ceil_char_boundary(1)];
        let (spelling, replacement) = known.unwrap_or((symbol, symbol));
        (written, value) = (written + replacement, &value[spelling.len()..]);
    }
    written
}
