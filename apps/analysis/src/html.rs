//! One page for the whole file. It fetches nothing, and its policy lets no script run but its own.

use std::io::{self, Write};

use plygrid_draughts::Variant;
use plygrid_game::Notation;
use plygrid_proto::JobSpec;
use plygrid_run::describe::counted;
use plygrid_svg::escape;

use super::annotate::SHOWN_PLIES;
use super::review::{Judgement, Ply, Review};
use super::{Analysis, drawing, move_tree};

const HEAD: &str = include_str!("head.html");
/// The policy in `head.html` has its SHA-256, which a browser's console gives when they differ.
const PLAYER: &str = include_str!("player.js");

/// The page as far as its games. `settings` is for those who point at the subtitle.
pub(super) fn head(title: &str, subtitle: &str, settings: &str) -> String {
    let [title, subtitle, settings] = [title, subtitle, settings].map(escape);
    HEAD.replace("TITLE", &title)
        + &format!(
            "<h1>{title}</h1>\n<p class=\"quiet\" title=\"{settings}\">{subtitle}</p>\n<p>Scores are in men, for White. \
             Click a move or tab to a game, and then ← and → step through its line, ↓ and ↑ change to another move, \
             Home and End go to the ends, and F turns the board round.</p>\n"
        )
}

pub(super) fn tail() -> String {
    format!("<script>{PLAYER}</script>\n</body>\n</html>\n")
}

/// How each position was searched, in words.
fn subtitle(search: &JobSpec) -> String {
    let mut limits = Vec::from_iter(search.depth.map(|depth| format!("to a depth of {}", counted(depth, "ply"))));
    limits.extend(search.nodes.map(|nodes| format!("for {nodes} nodes")));
    limits.extend(search.time_limit().map(|time| format!("for {} seconds", time.as_secs_f64())));
    let how = if search.exact { "exactly" } else { "selectively" };
    let who = match (search.engine.as_str(), search.eval.as_str()) {
        ("", "") => format!("plygrid searched each position {how}"),
        ("", eval) => format!("With the {eval} evaluation, plygrid searched each position {how}"),
        (engine, _) => format!("The engine {engine} searched each position"),
    };
    format!("{who}, {}.", limits.join(" or "))
}

impl Analysis {
    /// The HTML report.
    pub fn write_html(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut page = head(&format!("Analysis of {}", self.title), &subtitle(&self.search), &self.settings);
        page += &format!(
            "<p>The marks are <b class=\"Inaccuracy\">?! inaccuracy</b>, <b class=\"Mistake\">? mistake</b> and \
             <b class=\"Blunder\">?? blunder</b>. On a small board, the move played is red and the best one green.</p>\n\
             <table>\n<tr><th rowspan=\"2\">Game</th><th colspan=\"3\">White</th><th colspan=\"3\">Black</th></tr>\n<tr>{}</tr>\n",
            "<th>?!</th><th>?</th><th>??</th>".repeat(2)
        );
        out.write_all(page.as_bytes())?;
        self.write_games(out, row)?;
        out.write_all(b"</table>\n")?;
        self.write_games(out, section)?;
        out.write_all(tail().as_bytes())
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

pub(super) fn section(review: &Review) -> String {
    let mut html = format!("<section id=\"game-{}\">\n<h2>{}</h2>\n", review.game.number, escape(&review.heading()));
    html.extend(review.game.warnings.iter().map(|warning| format!("<p class=\"quiet\">{}</p>\n", escape(warning))));
    if let Some(cause) = &review.error {
        html += &format!("<p class=\"Blunder\">{}</p>\n", escape(cause));
    } else if let (Some(value), Some(start)) = (review.start, review.game.start) {
        html += &if review.moves.is_empty() {
            format!("<p>{}: <b>{}</b></p>\n", escape(&review.game.rules().write_position(&start)), value.text())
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
