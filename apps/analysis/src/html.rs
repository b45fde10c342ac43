//! One page for the whole file. It fetches nothing, and its policy lets no script run but its own.

use std::io::{self, Write};

use plygrid_draughts::Variant;
use plygrid_svg::escape;

use super::annotate::SHOWN_PLIES;
use super::review::{Judgement, Ply, Review};
use super::{Analysis, drawing, move_tree};

const HEAD: &str = include_str!("head.html");
/// The policy in `head.html` has its SHA-256, which a browser's console gives when they differ.
const PLAYER: &str = include_str!("player.js");

impl Analysis {
    /// The HTML report.
    pub fn write_html(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let (title, settings) = (escape(&format!("Analysis of {}", self.title)), escape(&self.settings));
        let mut page = HEAD.replace("TITLE", &title);
        page += &format!(
            "<h1>{title}</h1>\n<p class=\"quiet\">{settings}</p>\n<p>Scores are in men, for White. The marks are \
             <b class=\"Inaccuracy\">?! inaccuracy</b>, <b class=\"Mistake\">? mistake</b> and <b class=\"Blunder\">?? blunder</b>. \
             On a small board, the move played is red and the best one green. Click a move or tab to a game, and then \
             ← and → step through its line, ↓ and ↑ change to another move, and Home and End go to the ends.</p>\n\
             <table>\n<tr><th rowspan=\"2\">Game</th><th colspan=\"3\">White</th><th colspan=\"3\">Black</th></tr>\n<tr>{}</tr>\n",
            "<th>?!</th><th>?</th><th>??</th>".repeat(2)
        );
        out.write_all(page.as_bytes())?;
        self.write_games(out, row)?;
        out.write_all(b"</table>\n")?;
        self.write_games(out, section)?;
        write!(out, "<script>{PLAYER}</script>\n</body>\n</html>\n")
    }
}

fn row(review: &Review) -> String {
    let counts = ["white", "black"].into_iter().flat_map(|side| review.count(side).into_iter().zip(Judgement::ALL));
    let cells = counts
        .map(|(count, one)| format!("<td class=\"{}\">{count}</td>", if count > 0 { one.name() } else { "quiet" }));
    let cells =
        if review.error.is_some() { "<td colspan=\"6\">not analysed</td>".into() } else { String::from_iter(cells) };
    format!("<tr><td><a href=\"#game-{}\">{}</a></td>{cells}</tr>\n", review.game.number, escape(&review.heading()))
}

fn section(review: &Review) -> String {
    let mut html = format!("<section id=\"game-{}\">\n<h2>{}</h2>\n", review.game.number, escape(&review.heading()));
    html.extend(review.game.warnings.iter().map(|warning| format!("<p class=\"quiet\">{}</p>\n", escape(warning))));
    if let Some(cause) = &review.error {
        html += &format!("<p class=\"Blunder\">{}</p>\n", escape(cause));
    } else if let (Some(value), Some(start)) = (review.start, review.game.start) {
        html += &if review.moves.is_empty() {
            format!("<p>{}: <b>{}</b></p>\n", escape(&review.game.ending().1.unwrap_or_default()), value.text())
        } else {
            drawing::graph(review)
        };
        let rules = review.game.rules();
        html += &format!(
            "\n<div class=\"player\" tabindex=\"0\" data-squares=\"{}\" data-board=\"{}\">\n<p class=\"moves\">{}</p>\n</div>\n",
            if matches!(rules.variant(), Variant::Russian | Variant::Brazilian) { "names" } else { "numbers" },
            move_tree::board(review.game, &start),
            move_tree::moves(review, start),
        );
        html += "<div class=\"errors\">\n";
        html.extend(review.moves.iter().filter_map(|ply| figure(review, ply)));
        html += "</div>\n";
    }
    html + "</section>\n"
}

fn figure(review: &Review, ply: &Ply) -> Option<String> {
    let (judgement, line) = (ply.judgement?, &ply.best_line[..ply.best_line.len().min(SHOWN_PLIES)]);
    let played = format!("<b class=\"{}\">{}{}</b>", judgement.name(), review.label(ply), judgement.mark());
    let line = Vec::from_iter(line.iter().map(|text| format!("<span>{text}</span>"))).join(" ");
    let caption = format!("{played} {}<br>Best, with {}: {line}", ply.value.text(), ply.best.text());
    Some(format!("<figure>{}<figcaption>{caption}</figcaption></figure>\n", drawing::board(review, ply)))
}
