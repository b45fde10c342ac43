//! A game's score graph, and a position with its played and its best move, as SVG for the HTML report.

use plygrid_game::Side;
use plygrid_svg::Svg;

use super::review::{Ply, Review, prospects};

const WIDTH: f64 = 900.0;
const LEFT: f64 = 28.0;
const MIDDLE: f64 = 86.0;
const HALF_HEIGHT: f64 = 80.0;

pub(super) fn graph(review: &Review) -> String {
    let step = (WIDTH - LEFT - 12.0) / review.moves.len() as f64;
    let (x, y) = (|ply: usize| LEFT + step * ply as f64, |score| MIDDLE - HALF_HEIGHT * prospects(score));
    let (right, top, bottom) = (x(review.moves.len()), MIDDLE - HALF_HEIGHT, MIDDLE + HALF_HEIGHT);
    let scores = review.start.into_iter().chain(review.moves.iter().map(|ply| ply.value));
    let points = scores.enumerate().map(|(ply, value)| (x(ply), y(value.score)));
    let mut svg = Svg::inline("White's score after each move", (WIDTH, 186.0), r#"class="graph""#);
    svg.rect((LEFT, top), (right - LEFT, bottom - top), r#"class="black""#);
    svg.shape("polygon", &Vec::from_iter(points.chain([(right, bottom), (LEFT, bottom)])), r#"class="white""#);
    for (men, label) in [(3, "+3"), (1, "+1"), (0, "0"), (-1, "−1"), (-3, "−3")] {
        let y = y(100 * men);
        svg.element("path", &format!(r#"class="rule" d="M{LEFT} {y:.1}H{right:.1}""#));
        svg.text((12.0, y + 4.0), "", label);
    }
    let moves_apart = if review.moves.len() <= 24 { 1 } else { 5 * review.moves.len().div_ceil(160) };
    for ply in &review.moves {
        let ((number, is_second), (x, y)) = (review.game.move_number(ply.ply - 1), (x(ply.ply), y(ply.value.score)));
        if !is_second && number % moves_apart == 0 {
            svg.text((x, 182.0), "", &number.to_string());
        }
        let (mark, class) = ply.judgement.map_or(("", "sound"), |one| (one.mark(), one.name()));
        let title = format!("{}{mark} {}", review.label(ply), ply.value.text());
        svg.nest("circle", &format!(r#"class="{class}" cx="{x:.1}" cy="{y:.1}" r="4.5""#), |svg| svg.title(&title));
    }
    svg.finish()
}

/// White plays up the board. A square is two units wide, so its centre is at odd numbers.
pub(super) fn board(review: &Review, ply: &Ply) -> String {
    let rules = review.game.rules();
    let contents = rules.contents(&ply.position);
    let width = (2 * contents.len()).isqrt();
    let centre = |index: usize| {
        let row = index / (width / 2);
        (4 * (index % (width / 2)) + 2 * ((row + 1) % 2) + 1, 2 * row + 1)
    };
    let size = (2.0 * width as f64, 2.0 * width as f64);
    let mut svg = Svg::inline(&ply.fen, size, "");
    svg.rect((0.0, 0.0), size, r#"fill="url(#squares)""#);
    for (index, piece) in contents.iter().enumerate().filter_map(|(index, piece)| Some((index, (*piece)?))) {
        let ((x, y), class) = (centre(index), if piece.side == Side::First { "white" } else { "black" });
        svg.element("circle", &format!(r#"class="{class}" cx="{x}" cy="{y}" r=".8""#));
        if piece.is_king {
            svg.element("circle", &format!(r#"class="crown" cx="{x}" cy="{y}" r=".4""#));
        }
    }
    for (&played, class) in [(&ply.played, "played")].into_iter().chain(ply.best_moves.first().zip(Some("best"))) {
        let squares = rules.move_squares(played);
        let [(x, y), (to_x, to_y)] = [squares.from, squares.to].map(|number| centre(number as usize - 1));
        svg.element("path", &format!(r#"class="{class}" d="M{x} {y}L{to_x} {to_y}" marker-end="url(#{class})""#));
    }
    svg.finish()
}
