//! Nordal's Connect Score: a player draws a line as in Dots and Boxes, and a finished box wakes its chess piece. The
//! player may then fire waking pieces at each other, and scores those that are hit.
//!
//! A position's `left` is the lines, `empty` the pieces that remain, and `right` is 1 if the mover is firing.

use plygrid_game::{Score, Side};

use crate::bits::{each, first_cells, index};
use crate::grid::Grid;
use crate::lead::read_lead;
use crate::text::{quote, settings};
use crate::{Cells, Fault, Kind, Parsed, Position, Reading, Ruleset, fail_if};

const LONGEST_SIDE: usize = 5;
const LINE_NAMES: [&str; 4] = ["top", "left", "bottom", "right"];

#[derive(Clone, Copy)]
struct Piece {
    /// As in a FEN. Its case matters only for a pawn.
    letter: char,
    points: usize,
}

struct ConnectScore {
    grid: Grid,
    /// By box.
    pieces: Vec<Option<Piece>>,
}

/// Reads `RxC` for rooks that are worth 1, or rows such as `R1N2|.K3`. Then come `;lines=a1-top,…`, `;score=` with
/// Left's lead, and `;fire=yes` if the mover has drawn a line.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [lines, score, fire]) = settings(text, ["lines", "score", "fire"])?;
    let rules = match Grid::read_size(body)? {
        Some(grid) => {
            ConnectScore { pieces: vec![Some(Piece { letter: 'R', points: 1 }); grid.rows * grid.columns], grid }
        }
        None => read_rows(body)?,
    };
    let (rows, columns) = (rules.grid.rows, rules.grid.columns);
    fail_if!(rows.max(columns) > LONGEST_SIDE, body, "a side has at most {LONGEST_SIDE} boxes");
    let mut lines = lines.unwrap_or_default().split(',').map(str::trim).filter(|name| !name.is_empty());
    let left = lines.try_fold(0, |lines, name| Ok::<_, Fault>(lines | rules.read_line(name)?))?;
    let empty = each(rules.grid.all).filter(|&cell| rules.pieces[index(cell)].is_some()).sum();
    let fire = fire.unwrap_or("no");
    let is_firing = fire.eq_ignore_ascii_case("yes");
    fail_if!(!is_firing && !fire.eq_ignore_ascii_case("no"), fire, "fire is yes or no, not {}", quote(fire));
    let position = Position { left, right: 0, empty, extra: 0 }.with_lead(read_lead(score)?);
    let position = if is_firing || left == rules.all_lines() { rules.firing(position) } else { position };
    Ok(Reading::of(rules, position))
}

fn read_rows(text: &str) -> Parsed<ConnectScore> {
    let (mut pieces, mut rows) = (Vec::new(), 0);
    for row in text.split(['|', '\n']).map(str::trim).filter(|row| !row.is_empty()) {
        let (before, mut symbols) = (pieces.len(), row.char_indices().filter(|(_, symbol)| !symbol.is_whitespace()));
        while let Some((offset, letter)) = symbols.next() {
            let points = "KQRBNPkqrbnp".contains(letter).then(|| symbols.next()?.1.to_digit(10)).flatten();
            let piece = points.filter(|&points| points > 0).map(|points| Piece { letter, points: points as usize });
            let cause = "a box is . or one of KQRBNP with its points from 1 to 9, as in R3";
            fail_if!(piece.is_none() && letter != '.', &row[offset..], "{cause}");
            pieces.push(piece);
        }
        let width = pieces.len() - before;
        fail_if!(width * rows != before, row, "this row has {width} boxes where the first has {}", before / rows);
        rows += 1;
        fail_if!(rows.max(width) > LONGEST_SIDE, row, "a side has at most {LONGEST_SIDE} boxes");
    }
    fail_if!(rows == 0, text, "the board has no boxes");
    Ok(ConnectScore { grid: Grid::new(rows, pieces.len() / rows), pieces })
}

impl ConnectScore {
    fn all_lines(&self) -> Cells {
        first_cells(2 * self.pieces.len() + self.grid.rows + self.grid.columns)
    }

    /// The lines round a box, in the order of [`LINE_NAMES`]. The level ones are numbered first.
    fn sides(&self, cell: Cells) -> [Cells; 4] {
        let (top, columns) = (index(cell), self.grid.columns);
        let left = self.pieces.len() + columns + top + top / columns;
        [top, left, top + columns, left + 1].map(|line| 1 << line)
    }

    fn named_lines(&self) -> impl Iterator<Item = (Cells, String)> {
        let name = |cell, side| format!("{}-{side}", self.grid.name(cell));
        each(self.grid.all)
            .flat_map(move |cell| self.sides(cell).into_iter().zip(LINE_NAMES.map(|side| name(cell, side))))
    }

    fn read_line(&self, text: &str) -> Parsed<Cells> {
        let line = self.named_lines().find(|(_, name)| name.eq_ignore_ascii_case(text));
        line.map(|(line, _)| line)
            .ok_or_else(|| Fault::at(text, format!("{} is not a line such as a1-top", quote(text))))
    }

    fn name_line(&self, line: Cells) -> String {
        self.named_lines().find(|named| named.0 == line).map(|(_, name)| name).unwrap_or_default()
    }

    fn awake(&self, position: &Position) -> Cells {
        each(position.empty).filter(|&cell| self.sides(cell).iter().all(|line| line & position.left != 0)).sum()
    }

    /// Whether a piece could capture in chess. Any piece, asleep or not, stands in the way of a line.
    fn attacks(&self, from: Cells, to: Cells, pieces: Cells) -> bool {
        let [start, end] = [from, to].map(|cell| self.grid.place(index(cell)));
        let (down, right) = (end.0 as i32 - start.0 as i32, end.1 as i32 - start.1 as i32);
        let (is_straight, is_diagonal) = (down == 0 || right == 0, down.abs() == right.abs());
        let distance = down.abs().max(right.abs());
        let stride = down.signum() * self.grid.columns as i32 + right.signum();
        let is_clear = || (1..distance).all(|step| pieces >> (index(from) as i32 + step * stride) & 1 == 0);
        match self.pieces[index(from)].map_or('.', |piece| piece.letter) {
            'K' | 'k' => distance == 1,
            'Q' | 'q' => (is_straight || is_diagonal) && is_clear(),
            'R' | 'r' => is_straight && is_clear(),
            'B' | 'b' => is_diagonal && is_clear(),
            'N' | 'n' => (down * right).abs() == 2,
            'P' => is_diagonal && down == -1,
            _ => is_diagonal && down == 1,
        }
    }

    fn targets(&self, position: &Position) -> Cells {
        let awake = self.awake(position);
        each(awake).filter(|&to| each(awake ^ to).any(|from| self.attacks(from, to, position.empty))).sum()
    }

    /// The mover goes on if there is something to hit.
    fn firing(&self, position: Position) -> Position {
        Position { right: Cells::from(self.targets(&position) != 0), ..position }
    }

    fn write_box(&self, cell: Cells, pieces: Cells) -> String {
        let piece = self.pieces[index(cell)].filter(|_| cell & pieces != 0);
        piece.map_or(".".into(), |Piece { letter, points }| format!("{letter}{points}"))
    }

    fn write_rows(&self, pieces: Cells) -> String {
        let boxes = Vec::from_iter(each(self.grid.all).map(|cell| self.write_box(cell, pieces)));
        Vec::from_iter(boxes.chunks(self.grid.columns).map(<[String]>::concat)).join("|")
    }

    fn write_turn(position: &Position) -> String {
        position.write_lead() + if position.right == 0 { "" } else { ";fire=yes" }
    }
}

impl Ruleset for ConnectScore {
    named!("connectscore", Kind::Scoring { has_points: true });

    fn board(&self) -> String {
        self.write_rows(self.grid.all)
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let undrawn = self.all_lines() & !position.left;
        if position.right != 0 {
            for target in each(self.targets(position)) {
                let points = self.pieces[index(target)].map_or(0, |piece| piece.points);
                options
                    .push(self.firing(Position { empty: position.empty ^ target, ..position.scoring(side, points) }));
            }
            // With no line left to draw, nobody else could fire.
            options.extend((undrawn != 0).then_some(Position { right: 0, ..*position }));
        } else if self.awake(position) != position.empty || self.targets(position) != 0 {
            options.extend(each(undrawn).map(|line| self.firing(Position { left: position.left | line, ..*position })));
        }
    }

    fn moves_again(&self, _: &Position, after: &Position) -> bool {
        after.right != 0
    }

    fn write(&self, position: &Position) -> String {
        let lines = Vec::from_iter(each(position.left).map(|line| self.name_line(line))).join(",");
        let setting = if lines.is_empty() { "" } else { ";lines=" };
        format!("{}{setting}{lines}{}", self.write_rows(position.empty), ConnectScore::write_turn(position))
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        match (before.left ^ after.left, before.empty ^ after.empty) {
            (0, 0) => "stop".into(),
            (0, target) => format!("x{}", self.grid.name(target)),
            (line, _) => self.name_line(line),
        }
    }

    fn diagram(&self, position: &Position) -> String {
        let draw =
            |line: Cells, drawn: &'static str| if line & position.left == 0 { &"    "[..drawn.len()] } else { drawn };
        let mut lines = vec![String::new(); 2 * self.grid.rows + 1];
        for (cell, (row, column)) in each(self.grid.all).zip(self.grid.places(self.grid.all)) {
            let [top, left, bottom, right] = self.sides(cell);
            let [corner, side] = if column == 0 { ["+", draw(left, "|")] } else { [""; 2] };
            if row == 0 {
                lines[0] += &format!("{corner}{}+", draw(top, "----"));
            }
            lines[2 * row + 1] += &format!("{side} {:2} {}", self.write_box(cell, position.empty), draw(right, "|"));
            lines[2 * row + 2] += &format!("{corner}{}+", draw(bottom, "----"));
        }
        lines.join("\n") + &ConnectScore::write_turn(position).replace(';', "\n")
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        position.lead()
    }

    fn bank(&self, position: &Position) -> (Score, Position) {
        (position.lead(), position.with_lead(0))
    }

    fn rank(&self, before: &Position, after: &Position, _: Side) -> i32 {
        (after.lead() - before.lead()).abs() + after.right as i32
    }
}
