//! PushPush as a puzzle. Left's one move is a shortest route to the goal, and scores its number of slides.
//!
//! A solved position has no disc, and that number in `extra`.

use std::collections::VecDeque;

use plygrid_game::{Score, Side};

use super::{DIRECTIONS, PushPush, Variant, winner};
use crate::grid::MAX_CELLS;
use crate::text::{number, settings};
use crate::{Fault, Kind, LEFT, Position, Reading, Ruleset, fail_if};

struct Solo(PushPush);

/// Reads rows of `.#` with a disc `D` and a goal `G`. A solved puzzle has `;slides=` in place of the disc.
pub fn read_solo(text: &str) -> Result<Reading, Fault> {
    let (body, [slides]) = settings(text, ["slides"])?;
    let (board, disc) = PushPush::read(Variant::Roles, body, slides.is_none())?;
    let extra = slides.map_or(Ok(0), |slides| number(slides, "the slides", 1..=MAX_CELLS))? as u64;
    fail_if!(extra != 0 && disc != 0, body, "a puzzle that is solved has no disc");
    Ok(Reading::of(Solo(board), Position { extra, ..Position::of_empty(disc) }))
}

impl Solo {
    /// By breadth-first search.
    fn shortest_route(&self, position: &Position) -> Option<Vec<&'static str>> {
        let (mut routes, mut seen) = (VecDeque::from([(*position, Vec::new())]), position.empty);
        while let Some((position, route)) = routes.pop_front() {
            for (direction, name) in DIRECTIONS {
                let Some(after) = self.0.slide(&position, LEFT, direction) else { continue };
                let route = [&route[..], &[name]].concat();
                if winner(&after).is_some() {
                    return Some(route);
                }
                routes.extend((after.empty & seen == 0).then_some((after, route)));
                seen |= after.empty;
            }
        }
        None
    }
}

fn write_slides(position: &Position, separator: char) -> String {
    if position.extra == 0 { String::new() } else { format!("{separator}slides={}", position.extra) }
}

impl Ruleset for Solo {
    named!("pushpush/solo", Kind::Scoring { has_points: false });

    fn board(&self) -> String {
        self.0.board()
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let route = self.shortest_route(position).filter(|_| side == LEFT);
        options.extend(route.map(|route| Position { extra: route.len() as u64, ..Position::default() }));
    }

    fn write(&self, position: &Position) -> String {
        self.0.rows(position.empty) + &write_slides(position, ';')
    }

    fn name_move(&self, before: &Position, _: &Position, _: Side) -> String {
        self.shortest_route(before).unwrap_or_default().join("/")
    }

    fn diagram(&self, position: &Position) -> String {
        self.0.diagram(position) + &write_slides(position, '\n')
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        if position.extra == 0 { -1 } else { position.extra as Score }
    }
}
