//! What the solver knows of components that are too large for canonical values, against plain minimax.

use std::sync::Arc;

use fastrand::Rng;
use plygrid_catalog::{Setup, load, read_sum};
use plygrid_game::Side;
use plygrid_rulesets::{Component, Contest, Floor, Kind, LEFT, Position, RIGHT, Reading, Ruleset, Switch};
use plygrid_search::{Alone, Solution};
use plygrid_solver::{Puzzle, Request};

use crate::conformance::{random_rows, solve, solve_problem};
use crate::naive::{self, Naive};

/// A game in which every component counts as large, so that small boards reach what only large ones otherwise would.
struct Unvalued(Arc<dyn Ruleset>);

impl Ruleset for Unvalued {
    fn name(&self) -> String {
        self.0.name()
    }

    fn board(&self) -> String {
        self.0.board()
    }

    fn kind(&self) -> Kind {
        self.0.kind()
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        self.0.options(position, side, options);
    }

    fn write(&self, position: &Position) -> String {
        self.0.write(position)
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        self.0.name_move(before, after, side)
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        self.0.components(position, components);
    }

    fn components_after(&self, option: &Position, changed: u128, components: &mut Vec<Component>) {
        self.0.components_after(option, changed, components);
    }

    fn is_cold(&self) -> bool {
        self.0.is_cold()
    }
}

const GAMES: [(&str, &str); 7] = [
    ("clobber", "XXXOOO."),
    ("col", ".....XO#"),
    ("cram", ".....#"),
    ("domineering", ".....#"),
    ("konane", "XXOO..."),
    ("nogo", "......XO#"),
    ("snort", ".....XO#"),
];

fn random_board(random: &mut Rng, (game, symbols): (&str, &str), shapes: &[(usize, usize)]) -> String {
    loop {
        let &(rows, columns) = random.choice(shapes).unwrap();
        let board = format!("{game}:{}", random_rows(random, &vec![columns; rows], symbols));
        // A group of NoGo may have no liberty.
        if read_sum(&board, false).is_ok() {
            return board;
        }
    }
}

fn outcome(solution: &Solution) -> char {
    let [left, right] = [0, 1].map(|side| usize::from(solution.prospects[side].score > 0));
    [['P', 'R'], ['L', 'N']][left][right]
}

#[test]
fn outcomes_numbers_and_surpluses_of_large_components_are_sound() {
    let random = &mut Rng::with_seed(1);
    for round in 0..1400 {
        let [one, other] = [(); 2].map(|()| random_board(random, GAMES[round % 7], &[(2, 3), (2, 4), (1, 7), (3, 2)]));
        let beside = random.choice(["0", "0", "*", "^", "v*", "^^", "1/2", "-1", "-3/4", "+-1"]).unwrap();
        let text = format!("{one} + {other} + tree:{beside}");
        let (contest, situation) = read_sum(&text, false).unwrap();
        let readings = situation.summands.iter().map(|&(number, position)| {
            let rules = contest.rulesets()[number].clone();
            let rules = if rules.name() == "tree" { rules } else { Arc::new(Unvalued(rules)) };
            Reading { rules, positions: vec![position] }
        });
        let (contest, situation) = Contest::new(readings.collect(), false).unwrap();
        let puzzle = Arc::new(Puzzle::new(contest, &situation, Request::default()));
        assert_eq!(outcome(&solve_problem(puzzle, &mut Alone::default())), naive::outcome(&text), "{text}");
    }
}

#[test]
fn a_floor_of_col_is_never_above_the_truth() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..300 {
        let board = random_board(random, ("col", "....XO#"), &[(3, 4), (4, 3), (4, 4), (2, 7)]);
        let (contest, situation) = read_sum(&board, false).unwrap();
        for (side, sign) in [(LEFT, 1), (RIGHT, -1)] {
            let mut floor = Floor::default();
            assert!(contest.rulesets()[0].floor(&situation.summands[0].1, side, &mut floor));
            for first in [LEFT, RIGHT] {
                let wins_with = |&free_moves: &i64| {
                    let mut floor = floor;
                    floor.add(Switch::moves(free_moves));
                    floor.wins(first == side)
                };
                let fewest = (-16..=16).find(wins_with).unwrap();
                let text = format!("{board} + tree:{}", i64::from(sign) * fewest);
                assert_eq!(Naive::read(&text).score(first), sign, "{text}, with {first:?} first");
            }
        }
    }
}

#[test]
fn a_board_has_one_outcome_in_every_width() {
    let random = &mut Rng::with_seed(3);
    for round in 0..210 {
        let board = random_board(random, GAMES[round % 7], &[(3, 4), (4, 3), (2, 6)]);
        let (game, rows) = board.split_once(':').unwrap();
        let expected = naive::outcome(&board);
        for cells in [64, 128, 256] {
            let columns = cells / rows.split('|').count();
            let padded = Vec::from_iter(rows.split('|').map(|row| format!("{row:#>columns$}")));
            let position = format!("{game}:{}", padded.join("|"));
            assert_eq!(outcome(&solve(&Setup { position: &position, ..Setup::default() })), expected, "{position}");
        }
    }
}

#[test]
fn learning_mends_a_poor_order() {
    let problem = load(&Setup { position: "col:3x11", first: Some(LEFT), ..Setup::default() }).unwrap();
    let mut host = Alone::default();
    assert_eq!(solve_problem(problem, &mut host).prospects[0].score, -1);
    // By the ruleset's ranks alone, it takes over five million.
    assert!(host.work.nodes < 2_000_000, "{}", host.work.nodes);
}
