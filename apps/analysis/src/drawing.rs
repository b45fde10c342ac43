//! A game's score graph, and a position with its played and its best move, as SVG for the HTML report.

use plygrid_draughts::Move;
use plygrid_game::Side;
use plygrid_run::text::escape;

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
    let points =
        String::from_iter(scores.enumerate().map(|(ply, value)| format!("{:.1},{:.1} ", x(ply), y(value.score))));
    let mut svg = format!(
        "<svg class=\"graph\" viewBox=\"0 0 {WIDTH} 186\" role=\"img\" aria-label=\"White's score after each move\">\
         <rect class=\"black\" x=\"{LEFT}\" y=\"{top}\" width=\"{:.1}\" height=\"{}\"/>\
         <polygon class=\"white\" points=\"{points}{right:.1},{bottom} {LEFT},{bottom}\"/>",
        right - LEFT,
        bottom - top
    );
    for (men, label) in [(3, "+3"), (1, "+1"), (0, "0"), (-1, "−1"), (-3, "−3")] {
        let y = y(100 * men);
        svg += &format!(
            "<path class=\"rule\" d=\"M{LEFT} {y:.1}H{right:.1}\"/><text x=\"12\" y=\"{:.1}\">{label}</text>",
            y + 4.0
        );
    }
    let moves_apart = if review.moves.len() <= 24 { 1 } else { 5 * review.moves.len().div_ceil(160) };
    for ply in &review.moves {
        let ((number, is_second), (x, y)) = (review.game.move_number(ply.ply - 1), (x(ply.ply), y(ply.value.score)));
        if !is_second && number % moves_apart == 0 {
            svg += &format!("<text x=\"{x:.1}\" y=\"182\">{number}</text>");
        }
        let title = escape(&format!(
            "{}{} {}",
            review.label(ply),
            ply.judgement.map_or("", |one| one.mark()),
            ply.value.text()
        ));
        let class = ply.judgement.map_or("sound", |one| one.name());
        svg +=
            &format!("<circle class=\"{class}\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4.5\"><title>{title}</title></circle>");
    }
    svg + "</svg>"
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
    let size = 2 * width;
    let mut svg = format!(
        "<svg viewBox=\"0 0 {size} {size}\" role=\"img\" aria-label=\"{}\"><rect width=\"{size}\" height=\"{size}\" fill=\"url(#squares)\"/>",
        escape(&ply.fen)
    );
    for (index, piece) in contents.iter().enumerate().filter_map(|(index, piece)| Some((index, (*piece)?))) {
        let ((x, y), class) = (centre(index), if piece.side == Side::First { "white" } else { "black" });
        svg += &format!("<circle class=\"{class}\" cx=\"{x}\" cy=\"{y}\" r=\".8\"/>");
        if piece.is_king {
            svg += &format!("<circle class=\"crown\" cx=\"{x}\" cy=\"{y}\" r=\".4\"/>");
        }
    }
    let arrow = |played: Move, class: &str| {
        let squares = rules.move_squares(played);
        let [(x, y), (to_x, to_y)] = [squares.from, squares.to].map(|number| centre(number as usize - 1));
        format!("<path class=\"{class}\" d=\"M{x} {y}L{to_x} {to_y}\" marker-end=\"url(#{class})\"/>")
    };
    svg + &arrow(ply.played, "played")
        + &String::from_iter(ply.best_moves.first().map(|&best| arrow(best, "best")))
        + "</svg>"
}
