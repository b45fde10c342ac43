//! One page for the whole file. It has no script and fetches nothing.

use plygrid_pdn::Item;
use plygrid_svg::escape;

use super::annotate::SHOWN_PLIES;
use super::drawing;
use super::review::{Judgement, Ply, Report, Review};

const HEAD: &str = include_str!("head.html");

impl Report<'_> {
    /// The HTML report.
    pub fn html(&self) -> String {
        let (title, settings) = (escape(&format!("Analysis of {}", self.file)), escape(self.settings));
        let mut page = HEAD.replace("TITLE", &title);
        page += &format!(
            "<h1>{title}</h1>\n<p class=\"quiet\">{settings}</p>\n<p>Scores are in men, for White. The marks are \
             <b class=\"Inaccuracy\">?! inaccuracy</b>, <b class=\"Mistake\">? mistake</b> and <b class=\"Blunder\">?? blunder</b>. \
             On a board, the move played is red and the best one green.</p>\n\
             <table>\n<tr><th rowspan=\"2\">Game</th><th colspan=\"3\">White</th><th colspan=\"3\">Black</th></tr>\n<tr>{}</tr>\n",
            "<th>?!</th><th>?</th><th>??</th>".repeat(2)
        );
        page.extend(self.games.iter().map(row));
        page += "</table>\n";
        page.extend(self.games.iter().map(section));
        page + "</body>\n</html>\n"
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
    } else if let Some(value) = review.start.filter(|_| review.moves.is_empty()) {
        let fen = review.game.ending().1.unwrap_or_default();
        html += &format!("<p>{}: <b>{}</b> {}</p>\n", escape(&fen), value.text(), escape(&review.start_line.join(" ")));
    } else {
        html +=
            &format!("{}\n<p class=\"moves\">{}</p>\n<div class=\"errors\">\n", drawing::graph(review), moves(review));
        html.extend(review.moves.iter().filter_map(|ply| figure(review, ply)));
        html += "</div>\n";
    }
    html + "</section>\n"
}

/// The main line with its own comments.
fn moves(review: &Review) -> String {
    let mut plies = review.moves.iter();
    let word = |(_, item, _): (_, &Item, _)| match item {
        Item::Move(_) => plies.next().map(|ply| {
            let is_second = review.game.move_number(ply.ply - 1).1;
            let text = if is_second && ply.ply > 1 { ply.text.clone() } else { review.label(ply) };
            let value = ply.value.text();
            match ply.judgement {
                Some(one) => format!("<b class=\"{}\" title=\"{value}\">{text}{}</b>", one.name(), one.mark()),
                None => format!("<span title=\"{value}\">{text}</span>"),
            }
        }),
        // Commands such as clock times are not for reading.
        Item::Comment(text) if !(text.starts_with("[%") && text.ends_with(']')) => {
            Some(format!("<i>{}</i>", escape(text)))
        }
        _ => None,
    };
    Vec::from_iter(review.game.main_line().filter_map(word)).join(" ")
}

fn figure(review: &Review, ply: &Ply) -> Option<String> {
    let (judgement, line) = (ply.judgement?, &ply.best_line[..ply.best_line.len().min(SHOWN_PLIES)]);
    let played = format!("<b class=\"{}\">{}{}</b>", judgement.name(), review.label(ply), judgement.mark());
    let line = Vec::from_iter(line.iter().map(|text| format!("<span>{text}</span>"))).join(" ");
    let caption = format!("{played} {}<br>Best, with {}: {line}", ply.value.text(), ply.best.text());
    Some(format!("<figure>{}<figcaption>{caption}</figcaption></figure>\n", drawing::board(review, ply)))
}
