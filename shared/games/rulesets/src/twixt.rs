//! Twixt: a player places a peg, which is linked to each of the player's pegs a knight's move away unless a link is in
//! the way. Left joins the left side to the right, and Right the bottom to the top.

use plygrid_game::{Score, Side};

use crate::bits::{each, flood, index};
use crate::grid::Grid;
use crate::text::settings;
use crate::{Cells, Fault, Kind, LEFT, Parsed, Position, RIGHT, Reading, Ruleset, fail_if};

const SIDES: std::ops::RangeInclusive<usize> = 3..=8;

/// A set of links, a bit for each. A board of 8x8 has 168 places for one.
type Links = [u64; 3];

/// What a [`Position`] holds, with Left's pegs and Right's in the halves of `left`.
#[derive(Clone, Copy)]
struct Board {
    pegs: [Cells; 2],
    links: Links,
}

impl Board {
    fn of(position: &Position) -> Board {
        let pegs = [position.left & Cells::from(u64::MAX), position.left >> 64];
        Board { pegs, links: [position.right as u64, (position.right >> 64) as u64, position.extra] }
    }

    fn position(&self) -> Position {
        let right = Cells::from(self.links[0]) | Cells::from(self.links[1]) << 64;
        Position { left: self.pegs[0] | self.pegs[1] << 64, right, empty: 0, extra: self.links[2] }
    }

    fn has(&self, link: usize) -> bool {
        self.links[link / 64] >> (link % 64) & 1 == 1
    }

    fn add(&mut self, link: usize) {
        self.links[link / 64] |= 1 << (link % 64);
    }

    fn can_hold(&self, ends: Cells) -> bool {
        self.pegs.iter().any(|pegs| ends & !pegs == 0)
    }
}

/// Where a link could be.
struct Span {
    ends: Cells,
    crossed_by: Vec<usize>,
}

struct Twixt {
    grid: Grid,
    /// By side: its two borders, and the holes that it may use.
    borders: [[Cells; 2]; 2],
    holes: [Cells; 2],
    spans: Vec<Span>,
}

/// Reads `RxC` or rows of `.XO#`, and then `;links=a2-c3,…`. Without that, every link that could be there is.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [links]) = settings(text, ["links"])?;
    let (grid, position) = Grid::read(body, Grid::empty)?;
    let fits = SIDES.contains(&grid.rows) && SIDES.contains(&grid.columns);
    fail_if!(!fits, body, "a side has {} to {} holes", SIDES.start(), SIDES.end());
    let rules = Twixt::new(grid, position.cells());
    let mut board = Board { pegs: [position.left, position.right], links: Links::default() };
    let stray = board.pegs[0] & !rules.holes[0] | board.pegs[1] & !rules.holes[1];
    fail_if!(stray != 0, body, "the peg at {} is in a corner, or in the opponent's border", rules.grid.name(stray));
    for (link, place) in rules.read_links(&board, body, links)? {
        let advice = if links.is_none() { "; say with ;links= which are there" } else { "" };
        fail_if!(rules.is_crossed(&board, link), place, "the link {} crosses another{advice}", rules.name_link(link));
        board.add(link);
    }
    Ok(Reading::of(rules, board.position()))
}

/// Whether two segments with no end in common cross: each has the other's ends on its two sides.
fn cross(one: [(i32, i32); 2], other: [(i32, i32); 2]) -> bool {
    let separates = |[from, to]: [(i32, i32); 2], ends: [(i32, i32); 2]| {
        let side = |end: (i32, i32)| (to.0 - from.0) * (end.1 - from.1) - (to.1 - from.1) * (end.0 - from.0);
        side(ends[0]) * side(ends[1]) < 0
    };
    separates(one, other) && separates(other, one)
}

impl Twixt {
    fn new(grid: Grid, open: Cells) -> Twixt {
        let row = |row| (0..grid.columns).map(|column| grid.cell(row, column)).sum::<Cells>();
        let column = |column| (0..grid.rows).map(|row| grid.cell(row, column)).sum::<Cells>();
        let borders = [[column(0), column(grid.columns - 1)], [row(0), row(grid.rows - 1)]];
        let holes = [borders[1], borders[0]].map(|[first, last]| open & !first & !last);

        let points = Vec::from_iter(grid.places(grid.all).map(|(row, column)| (row as i32, column as i32)));
        let pairs = (0..points.len()).flat_map(|first| (first..points.len()).map(move |second| [first, second]));
        let segment = |ends: &[usize; 2]| ends.map(|end| points[end]);
        let is_leap = |[from, to]: [(i32, i32); 2]| ((to.0 - from.0) * (to.1 - from.1)).abs() == 2;
        let leaps = Vec::from_iter(pairs.filter(|ends| is_leap(segment(ends))));
        let span = |ends: &[usize; 2]| Span {
            ends: 1 << ends[0] | 1 << ends[1],
            crossed_by: (0..leaps.len()).filter(|&other| cross(segment(ends), segment(&leaps[other]))).collect(),
        };
        Twixt { spans: leaps.iter().map(span).collect(), grid, borders, holes }
    }

    /// Each link, with its place in the text.
    fn read_links<'a>(&self, board: &Board, body: &'a str, list: Option<&'a str>) -> Parsed<Vec<(usize, &'a str)>> {
        let Some(list) = list else { return Ok(self.possible(board).map(|link| (link, body)).collect()) };
        let read = |text: &'a str| {
            let ends = text.split('-').try_fold(0, |ends, name| Ok::<_, Fault>(ends | self.grid.read_cell(name)?))?;
            let link = self.possible(board).find(|&link| self.spans[link].ends == ends);
            let cause = "a link joins two pegs of one colour that are a knight's move apart, as in a2-c3";
            Ok((link.ok_or_else(|| Fault::at(text, cause))?, text))
        };
        list.split(',').map(str::trim).filter(|text| !text.is_empty()).map(read).collect()
    }

    fn possible(&self, board: &Board) -> impl Iterator<Item = usize> {
        (0..self.spans.len()).filter(|&link| board.can_hold(self.spans[link].ends))
    }

    fn is_crossed(&self, board: &Board, link: usize) -> bool {
        self.spans[link].crossed_by.iter().any(|&other| board.has(other))
    }

    fn name_link(&self, link: usize) -> String {
        Vec::from_iter(each(self.spans[link].ends).map(|end| self.grid.name(end))).join("-")
    }

    fn winner(&self, board: &Board) -> Option<Side> {
        let linked = |pegs: Cells| {
            let spans = self.spans.iter().enumerate().filter(|(link, span)| span.ends & pegs != 0 && board.has(*link));
            spans.fold(0, |all, (_, span)| all | span.ends)
        };
        [LEFT, RIGHT].into_iter().find(|&side| {
            let (pegs, [first, last]) = (board.pegs[side as usize], self.borders[side as usize]);
            pegs & last != 0 && flood(pegs & first, pegs, linked) & last != 0
        })
    }

    fn as_pieces(&self, Board { pegs: [left, right], .. }: &Board) -> Position {
        Position { left: *left, right: *right, empty: (self.holes[0] | self.holes[1]) & !left & !right, extra: 0 }
    }

    fn write_links(&self, board: &Board) -> String {
        let links = self.possible(board).filter(|&link| board.has(link)).map(|link| self.name_link(link));
        let setting = format!(";links={}", Vec::from_iter(links).join(","));
        if self.possible(board).next().is_some() { setting } else { String::new() }
    }
}

impl Ruleset for Twixt {
    named!("twixt", Kind::Scoring { has_points: false });

    fn board(&self) -> String {
        self.write(&Position::default())
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let board = Board::of(position);
        if self.winner(&board).is_some() {
            return;
        }
        for hole in each(self.holes[side as usize] & self.as_pieces(&board).empty) {
            let mut after = board;
            after.pegs[side as usize] |= hole;
            for (link, span) in self.spans.iter().enumerate().filter(|(_, span)| span.ends & hole != 0) {
                if after.can_hold(span.ends) && !self.is_crossed(&board, link) {
                    after.add(link);
                }
            }
            options.push(after.position());
        }
    }

    fn write(&self, position: &Position) -> String {
        let board = Board::of(position);
        self.grid.write(&self.as_pieces(&board)) + &self.write_links(&board)
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        self.grid.name(Board::of(before).pegs[side as usize] ^ Board::of(after).pegs[side as usize])
    }

    fn diagram(&self, position: &Position) -> String {
        let board = Board::of(position);
        self.grid.diagram(&self.as_pieces(&board)) + &self.write_links(&board).replace(';', "\n")
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        self.winner(&Board::of(position)).map_or(0, |side| if side == LEFT { 1 } else { -1 })
    }

    /// New links first, and then the middle of the board.
    fn rank(&self, before: &Position, after: &Position, side: Side) -> i32 {
        let (before, after) = (Board::of(before), Board::of(after));
        let links = |board: Board| board.links.iter().map(|word| word.count_ones() as i32).sum::<i32>();
        let (row, column) = self.grid.place(index(before.pegs[side as usize] ^ after.pegs[side as usize]));
        let off_centre = (2 * row + 1).abs_diff(self.grid.rows) + (2 * column + 1).abs_diff(self.grid.columns);
        4 * (links(after) - links(before)) - off_centre as i32
    }
}
