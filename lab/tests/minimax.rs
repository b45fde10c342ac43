//! The cluster against unpruned minimax, with the draw rules written out again from the FEN alone.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::MoveStyle;
use plygrid_jobs::Load;
use plygrid_lab::sim::{Machines, simulate};
use plygrid_proto::{Evaluation, JobSpec, Latency, MoveNotation, Outcome, Scheduler, StoreMode};
use plygrid_run::{Embedded, EmbeddedPlan, Interrupt, solve_sequentially};
use plygrid_search::Table;

/// Every position met, by number, with its moves once they are needed.
#[derive(Default)]
struct Graph {
    numbers: HashMap<String, usize>,
    places: Vec<Place>,
}

struct Place {
    fen: String,
    material: i32,
    /// The plies allowed in its kind of ending, or 0.
    limit: u32,
    legal: Vec<String>,
    /// Each move's result, and whether a king made it without capturing.
    next: Vec<Option<(usize, bool)>>,
}

/// A game so far.
#[derive(Clone)]
struct Played {
    places: Vec<usize>,
    /// After each ply: the plies by kings alone, and the plies in this kind of ending.
    counts: Vec<(u32, u32)>,
    fmjd: bool,
}

impl Graph {
    fn number(&mut self, fen: String) -> usize {
        if let Some(&number) = self.numbers.get(&fen) {
            return number;
        }
        let lists: Vec<&str> = fen.split(':').collect();
        let count = |list: &str| {
            (list[1..].split(',').filter(|piece| !piece.is_empty()).count() as i32, list.matches('K').count() as i32)
        };
        let (white, black) = (count(lists[1]), count(lists[2]));
        let lead = 100 * (white.0 - black.0) + 200 * (white.1 - black.1);
        let limit = match (white.min(black), white.max(black)) {
            ((1, 1), (1 | 2, 1..)) => 10,
            ((1, 1), (3, 1..)) => 32,
            _ => 0,
        };
        let legal = JobSpec { position: fen.clone(), eval: "material".into(), ..JobSpec::default() }
            .load()
            .unwrap()
            .moves(MoveStyle::Hub);
        let material = if lists[0] == "W" { lead } else { -lead };
        self.places.push(Place { fen: fen.clone(), material, limit, next: vec![None; legal.len()], legal });
        *self.numbers.entry(fen).or_insert(self.places.len() - 1)
    }

    fn play(&mut self, game: &mut Played, index: usize) {
        let here = *game.places.last().unwrap();
        if self.places[here].next[index].is_none() {
            let (position, moves) = (self.places[here].fen.clone(), self.places[here].legal[index].clone());
            let is_shuffle = moves
                .split_once('-')
                .is_some_and(|(from, _)| position.split([',', ':']).any(|piece| piece.ends_with(&format!("K{from}"))));
            let fen =
                JobSpec { position, moves, eval: "material".into(), ..JobSpec::default() }.load().unwrap().position();
            self.places[here].next[index] = Some((self.number(fen), is_shuffle));
        }
        let ((there, is_shuffle), (shuffles, in_ending)) =
            (self.places[here].next[index].unwrap(), *game.counts.last().unwrap());
        let is_same_kind = self.places[here].limit == self.places[there].limit;
        game.places.push(there);
        game.counts.push((if is_shuffle { shuffles + 1 } else { 0 }, if is_same_kind { in_ending + 1 } else { 0 }));
    }

    fn is_drawn(&self, game: &Played) -> bool {
        let (here, (shuffles, in_ending)) = (game.places.last().unwrap(), *game.counts.last().unwrap());
        let limit = self.places[*here].limit;
        game.places.iter().filter(|place| *place == here).count() >= 3
            || (game.fmjd && (shuffles >= 50 || (limit > 0 && in_ending >= limit)))
    }

    fn after(&mut self, game: &mut Played, index: usize, depth: i32, ply: i32) -> i32 {
        self.play(game, index);
        let score = -self.minimax(game, depth - 1, ply + 1);
        game.places.pop();
        game.counts.pop();
        score
    }

    fn minimax(&mut self, game: &mut Played, depth: i32, ply: i32) -> i32 {
        let place = &self.places[*game.places.last().unwrap()];
        match place.legal.len() {
            0 => ply - 30_000,
            _ if self.is_drawn(game) => 0,
            _ if depth <= 0 && !place.legal[0].contains('x') => place.material,
            moves => (0..moves).map(|index| self.after(game, index, depth, ply)).max().unwrap(),
        }
    }
}

struct Case {
    spec: JobSpec,
    game: Played,
    score: i32,
    /// Whether the history changes the value.
    is_about_draws: bool,
}

/// Kings that wander over a few squares from a few starts, so that cases meet the same positions by other histories.
fn cases(graph: &mut Graph, count: usize) -> Vec<Case> {
    const STARTS: [&str; 5] =
        ["W:WK46,K47:BK1", "B:WK6,K50,36:BK15", "W:WK5,K15:BK46,26", "W:WK50,45,35:BK1,6", "B:WK1,16:BK50"];
    let mut random = fastrand::Rng::with_seed(5);
    let case = |_| {
        let (start, fmjd) = (STARTS[random.usize(..STARTS.len())], random.usize(..4) > 0);
        let position = JobSpec { position: start.into(), ..JobSpec::default() }.load().unwrap().position();
        let mut game = Played { places: vec![graph.number(position)], counts: vec![(0, 0)], fmjd };
        let limit = [graph.places[game.places[0]].limit, 50].into_iter().find(|&limit| limit > 0).unwrap() as usize;
        let (plies, loops) =
            if random.bool() { (limit - random.usize(1..8), false) } else { (random.usize(2..9), true) };
        let mut moves: Vec<String> = Vec::new();
        for _ in 0..plies {
            let legal = graph.places[*game.places.last().unwrap()].legal.clone();
            let undo = moves.len().checked_sub(2).map(|last| moves[last].rsplit('-').collect::<Vec<_>>().join("-"));
            let is_calm = |&index: &usize| {
                let mut next = game.clone();
                graph.play(&mut next, index);
                let replies = &graph.places[*next.places.last().unwrap()].legal;
                next.counts.last().unwrap().0 > 0
                    && !graph.is_drawn(&next)
                    && replies.first().is_some_and(|reply| reply.contains('-'))
            };
            let calm: Vec<usize> = (0..legal.len()).filter(is_calm).collect();
            let back = calm.iter().copied().find(|&index| loops && Some(&legal[index]) == undo.as_ref());
            let Some(index) = back.or(random.choice(calm.into_iter().take(if loops { 2 } else { 99 }))) else { break };
            graph.play(&mut game, index);
            moves.push(legal[index].clone());
        }
        let depth = random.i32(2..=6);
        let score = graph.minimax(&mut game, depth, 0);
        let mut bare = Played { places: vec![*game.places.last().unwrap()], counts: vec![(0, 0)], fmjd };
        let spec = JobSpec {
            position: start.into(),
            moves: moves.join(" "),
            eval: "material".into(),
            draw_rules: if fmjd { "fmjd" } else { "repetition" }.into(),
            depth: Some(depth as u32),
            notation: MoveNotation::Hub.into(),
            scheduler: [Scheduler::Adaptive, Scheduler::Static][random.usize(..2)].into(),
            store: [StoreMode::Replicated, StoreMode::Replicated, StoreMode::Blocking][random.usize(..3)].into(),
            blocking_depth: 4,
            grain: 20,
            exact: true,
            ..JobSpec::default()
        };
        Case { spec, is_about_draws: graph.minimax(&mut bare, depth, 0) != score, game, score }
    };
    let cases: Vec<Case> = (0..count).map(case).collect();
    assert!(
        cases.iter().filter(|case| case.is_about_draws).count() > count / 10,
        "too few cases depend on their history"
    );
    cases
}

/// Checks the score, and that the best line is legal and keeps it all the way to a leaf.
fn check(graph: &mut Graph, case: &Case, found: Option<Evaluation>) {
    let found = found.unwrap_or_else(|| panic!("no result for {:?}", case.spec));
    assert_eq!(found.score, case.score, "{:?}", case.spec);
    let (mut game, depth) = (case.game.clone(), case.spec.depth() as i32);
    for (ply, text) in (1..).zip(&found.pv) {
        let index = graph.places[*game.places.last().unwrap()].legal.iter().position(|legal| legal == text).unwrap();
        graph.play(&mut game, index);
        assert_eq!(
            graph.minimax(&mut game, depth - ply, ply) * if ply % 2 == 0 { 1 } else { -1 },
            case.score,
            "{:?}",
            case.spec
        );
    }
    let is_over = graph.is_drawn(&game) || graph.places[*game.places.last().unwrap()].legal.is_empty();
    assert!(
        is_over || (found.pv.len() as i32 >= depth && found.result() != Outcome::Draw),
        "{found:?} for {:?}",
        case.spec
    );
}

#[tokio::test]
async fn king_endings_equal_minimax_from_cold_and_from_warm_stores() {
    let mut graph = Graph::default();
    let warm_table = Arc::new(Table::new(8 << 20).unwrap());
    let warm_cluster = Embedded::start(EmbeddedPlan::new(3, 2, 16 << 20), &Default::default()).await.unwrap();
    for (seed, case) in (0..).zip(cases(&mut graph, 120)) {
        let machines = Machines { seed, ..Machines::new(1 + seed as usize % 5, 1 << 18) };
        let delayed = JobSpec { latency: Some(Latency { delay_us: 30, jitter_us: 20, on: 0 }), ..case.spec.clone() };
        let classic = delayed.clone().with_scheduler(["pvsplit", "ybwc", "aphid", "lazy"][seed as usize % 4]);
        for spec in [delayed, classic] {
            check(&mut graph, &case, simulate(&spec, &machines, &Interrupt::default()).unwrap().job.evaluation);
        }

        check(
            &mut graph,
            &case,
            solve_sequentially(&case.spec, warm_table.clone(), |_| ControlFlow::Continue(())).unwrap().evaluation,
        );

        let id = warm_cluster.client().submit(case.spec.clone()).await.unwrap().id;
        check(&mut graph, &case, warm_cluster.client().wait(&id, |_| ()).await.unwrap().evaluation);
    }
}
