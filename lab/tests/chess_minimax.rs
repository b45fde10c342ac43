//! Chess searches against unpruned minimax, with material and draws worked out again from the text alone.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_chess::{Chess, Position};
use plygrid_game::{Game, MoveStyle, Notation};
use plygrid_jobs::Load;
use plygrid_lab::sim::{Machines, simulate};
use plygrid_proto::{JobSpec, Scheduler};
use plygrid_run::{Interrupt, solve_sequentially};
use plygrid_search::{Method, Table};

/// The ways to draw, as places in [`Twin::draws`].
const STALEMATE: usize = 0;
const REPETITION: usize = 1;
const FIFTY_MOVES: usize = 2;
const MATERIAL: usize = 3;

#[derive(Default)]
struct Twin {
    chess: Chess,
    /// The positions before the current one, without clocks.
    history: Vec<String>,
    draws: [usize; 4],
}

impl Twin {
    fn fields(&self, position: &Position) -> Vec<String> {
        self.chess.write_position(position)["chess:".len()..].split(' ').map(String::from).collect()
    }

    /// No position here has two bishops.
    fn minimax(&mut self, position: &Position, depth: u32, ply: i32) -> i32 {
        let (fields, moves) = (self.fields(position), self.chess.moves(position));
        let (bare, men) = (fields[..4].join(" "), fields[0].replace(|c: char| !"pnbrqPNBRQ".contains(c), ""));
        let draws = [
            (STALEMATE, moves.is_empty()),
            (REPETITION, self.history.iter().filter(|earlier| **earlier == bare).count() >= 2),
            (FIFTY_MOVES, fields[4].parse::<u32>().unwrap() >= 100),
            (MATERIAL, ["", "n", "b"].contains(&men.to_lowercase().as_str())),
        ];
        if let Some((kind, _)) = draws.into_iter().find(|&(_, holds)| holds) {
            self.draws[kind] += 1;
            return 0;
        }
        if depth == 0 {
            let worth = |man: char| [100, 300, 300, 500, 900]["pnbrq".find(man.to_ascii_lowercase()).unwrap()];
            return men
                .chars()
                .map(|man| if man.is_uppercase() == (fields[1] == "w") { worth(man) } else { -worth(man) })
                .sum();
        }
        self.history.push(bare);
        let after = |legal| match self.chess.write_move(position, legal, MoveStyle::Standard).ends_with('#') {
            true => 30_000 - (ply + 1),
            false => -self.minimax(&self.chess.play(position, legal), depth - 1, ply + 1),
        };
        let best = moves.into_iter().map(after).max().unwrap();
        self.history.pop();
        best
    }
}

#[test]
fn values_are_those_of_minimax_alone_and_on_a_simulated_cluster() {
    const PERPETUAL_CHECK: &str = "Qe8+ Kh7 Qh5+ Kg8 Qe8+ Kh7 Qh5+";
    let mut cases = vec![
        ("k7/P7/8/1K6/8/8/8/8 w - - 0 1".to_owned(), String::new(), 6),
        ("8/k1P5/8/2K5/8/8/8/8 w - - 0 1".into(), String::new(), 4),
        ("kb6/8/1K6/8/8/8/8/2R5 w - - 0 1".into(), String::new(), 4),
        ("7k/5K1p/7P/8/8/8/8/8 w - - 0 1".into(), String::new(), 5),
        ("7k/7p/7P/8/8/p7/r7/7K w - - 0 1".into(), String::new(), 4),
        ("8/8/8/8/8/2k5/1p6/1N1K4 b - - 0 1".into(), String::new(), 4),
    ];
    // One position by several histories and clocks, which a shared table must keep apart.
    for plies in [0, 1, 2, 3, 4, 5, 6, 7, 3, 2, 1, 0] {
        let moves = Vec::from_iter(PERPETUAL_CHECK.split(' ').take(plies)).join(" ");
        cases.push(("6k1/6p1/8/7Q/8/8/rr6/6K1 w - - 0 1".into(), moves, 4));
    }
    for clock in [0, 95, 96, 97, 98, 99, 94, 0] {
        cases.extend(["w", "b"].map(|side| (format!("k7/8/8/8/8/8/8/KBN5 {side} - - {clock} 1"), String::new(), 4)));
    }
    let (table, mut draws) = (Arc::new(Table::new(4 << 20).unwrap()), [0; 4]);
    for (seed, (fen, moves, deepest)) in (0..).zip(cases) {
        let (mut twin, mut position) = (Twin { draws, ..Twin::default() }, Position::read(&fen).unwrap());
        for name in moves.split_whitespace() {
            twin.history.push(twin.fields(&position)[..4].join(" "));
            position = twin.chess.play(&position, twin.chess.read_move(&position, name).unwrap());
        }
        for depth in 0..=deepest {
            let score = twin.minimax(&position, depth, 0);
            let scheduler = [Scheduler::Adaptive, Scheduler::Static][seed as usize % 2].into();
            let (position, moves, depth) = (format!("chess:{fen}"), moves.clone(), Some(depth));
            let spec = JobSpec { position, moves, depth, scheduler, grain: 20, exact: true, ..JobSpec::default() };
            let alone = solve_sequentially(&spec, table.clone(), |_| ControlFlow::Continue(())).unwrap();
            assert_eq!(alone.evaluation.unwrap().score, score, "{spec:?}");
            if spec.depth() + 1 >= deepest {
                let machines = Machines { seed, ..Machines::new(3, 1 << 18) };
                let shared = simulate(&spec, &machines, &Interrupt::default()).unwrap().job;
                assert_eq!(shared.evaluation.unwrap().score, score, "{spec:?}");
            }
        }
        draws = twin.draws;
    }
    assert!(draws.iter().all(|&count| count > 10), "some draw is hardly met: {draws:?}");
}

#[test]
fn a_census_scores_a_stalemate_as_a_draw() {
    let problem = JobSpec { position: "chess:8/k1P5/8/1K6/8/8/8/8 w".into(), ..JobSpec::default() }.load().unwrap();
    // A queen would stalemate, so the best promotion is to a rook.
    assert_eq!(problem.census(1, Method::Minimax).unwrap().score, 500);
}
