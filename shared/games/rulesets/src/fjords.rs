//! The first stage of Fjords, played at random: it lays the tiles and the farms on which the second stage is played.

use plygrid_game::Key;

use crate::colouring::{self, Rule};
use crate::grid::MAX_CELLS;
use crate::text::number;
use crate::{Fault, Reading};

/// The six neighbours of a hexagon, in axial coordinates.
const STEPS: [(i32, i32); 6] = [(0, 1), (1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1)];

/// Reads `tiles(TILES,FARMS,SEED)`, or else a graph with its farms.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let is_dealt = text.get(..6).is_some_and(|name| name.eq_ignore_ascii_case("tiles("));
    if !is_dealt {
        return colouring::read(Rule::Fjords, text);
    }
    let arguments = text[6..].strip_suffix(')').map(|inside| Vec::from_iter(inside.split(',')));
    let Some(&[tiles, farms, seed]) = arguments.as_deref() else {
        return Err(Fault::at(text, "write tiles(TILES,FARMS,SEED), with each player's number of farms"));
    };
    let tiles = number(tiles, "the tiles", 3..=MAX_CELLS)?;
    let (farms, seed) = (number(farms, "the farms", 1..=tiles / 2)?, number(seed, "the seed", 0..=u32::MAX as usize)?);
    colouring::read(Rule::Fjords, &deal(tiles, farms, seed as u64))
}

/// The graph of fields, as text. Keys never change, so a seed gives the same board in every release.
fn deal(tiles: usize, farms: usize, seed: u64) -> String {
    let mut draws = 0;
    let mut below = |bound: usize| {
        draws += 1;
        (Key::of_pair(seed, draws).low % bound as u64) as usize
    };
    let around = |(row, column): (i32, i32)| STEPS.map(|step| (row + step.0, column + step.1));
    let mut laid = vec![(0, 0), (0, 1), (1, 0)];
    while laid.len() < tiles {
        let touches_two = |place: &_| around(*place).iter().filter(|near| laid.contains(near)).count() >= 2;
        let mut places =
            Vec::from_iter(laid.iter().flat_map(|&tile| around(tile)).filter(|place| !laid.contains(place)));
        places.retain(touches_two);
        places.sort_unstable();
        places.dedup();
        laid.push(places[below(places.len())]);
    }
    let mut items = Vec::from_iter((0..tiles).map(|tile| tile.to_string()));
    for (first, second) in (0..tiles).flat_map(|second| (0..second).map(move |first| (first, second))) {
        // Every third border is water or mountain.
        if around(laid[first]).contains(&laid[second]) && below(3) != 0 {
            items.push(format!("{first}-{second}"));
        }
    }
    let mut free = Vec::from_iter(0..tiles);
    let [left, right] =
        [(); 2].map(|()| Vec::from_iter((0..farms).map(|_| free.remove(below(free.len())).to_string())));
    format!("{};X={};O={}", items.join(","), left.join(","), right.join(","))
}
