//! What every game in the catalog must do. A new row is tested here without a line being added.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use plygrid_catalog::{COMBINATORIAL_GAMES, Calculation, Listing, Setup, load, read_sum};
use plygrid_game::{Game, MoveStyle, Notation, Score, Side};
use plygrid_proof::{Format, Guarantee, Proof, Prover};
use plygrid_rulesets::{Contest, Kind, LEFT, RIGHT, Situation};
use plygrid_search::{Alone, Deepening, Problem, Solution, Table, Work};
use plygrid_solver::Strategist;

use crate::naive;
use crate::naive::Naive;

/// Positions of one game with the number of situations that each leads to, which the twin can search.
type Samples = Vec<(String, usize)>;

const MOST_SITUATIONS: usize = 6000;

static SAMPLES: LazyLock<Vec<(&Listing, Samples)>> =
    LazyLock::new(|| COMBINATORIAL_GAMES.iter().map(|game| (game, samples(game))).collect());

/// The example, texts in the common forms that the game accepts, and positions that follow from them.
fn samples(game: &Listing) -> Samples {
    let (name, random) = (game.example.split(':').next().unwrap(), &mut Rng::with_seed(7));
    let mut texts = vec![game.example.to_owned()];
    for round in 0..36 {
        let (rows, columns) = [(1, 11), (2, 4), (3, 3), (2, 6), (3, 4), (9, 1), (4, 4), (3, 5)][round % 8];
        let symbols = ["........XO#", "XXXXOOOO.", "...XXOO#", "......#", "1123#", "....##DG", "......#DXO"];
        let symbols = symbols[if name.starts_with("pushpush") { 5 + round % 2 } else { round % 5 }].as_bytes();
        let mut row = || String::from_iter((0..columns).map(|_| char::from(*random.choice(symbols).unwrap())));
        let grid = Vec::from_iter((0..rows).map(|_| row())).join("|");
        let mut seen = HashSet::new();
        let unique = |symbol| if !"DGXO".contains(symbol) || seen.insert(symbol) { symbol } else { '.' };
        texts.push(format!(
            "{name}:{}",
            if name.starts_with("pushpush") { grid.chars().map(unique).collect() } else { grid }
        ));
    }
    for round in 0..4 {
        let [a, b, c] = [(); 3].map(|()| random.usize(1..9));
        let forms = [format!("{}", a + round), format!("{a},{b}"), format!("{a},{b},{c}"), format!("2x{a}")];
        let graphs = [format!("random({},0.3,{round})", 7 + 2 * round), format!("random(10,0.25,{round});X=0;O=1")];
        texts.extend(forms.iter().chain(&graphs).map(|text| format!("{name}:{text}")));
    }
    let mut samples = Samples::new();
    for (contest, mut situation) in texts.iter().filter_map(|text| read_sum(text, false).ok()) {
        for _ in 0..40 {
            if let Some(count) = count_situations(&contest, &situation) {
                samples.push((contest.write_position(&situation), count));
                if count < 10 || random.bool() {
                    break;
                }
            }
            // Two moves at a time, because counting what is too large is slow.
            for _ in 0..2 {
                situation = contest.with_turn(&situation, if random.bool() { LEFT } else { RIGHT });
                let Some(legal) = random.choice(contest.moves(&situation)) else { break };
                situation = contest.play(&situation, legal);
            }
        }
    }
    samples.sort();
    samples.dedup();
    samples.truncate(60);
    // A puzzle has one move.
    let least = if name.ends_with("/solo") { 1 } else { 4 };
    assert!(samples.iter().any(|&(_, count)| count >= least), "{name} has nothing to test");
    samples
}

fn count_situations(contest: &Contest, start: &Situation) -> Option<usize> {
    let (mut seen, mut pending) = (HashSet::new(), Vec::from([LEFT, RIGHT].map(|side| contest.with_turn(start, side))));
    while let Some(situation) = pending.pop() {
        let children = contest.moves(&situation).into_iter().map(|legal| contest.play(&situation, legal));
        pending.extend(children.filter(|child| seen.insert(child.clone())));
        if seen.len() > MOST_SITUATIONS {
            return None;
        }
    }
    Some(seen.len())
}

fn table() -> Arc<Table> {
    Arc::new(Table::new(1 << 18).unwrap())
}

pub(crate) fn solve(setup: &Setup) -> Solution {
    let problem = load(setup).unwrap_or_else(|error| panic!("{}: {error}", setup.position));
    solve_problem(problem, &mut Alone::default())
}

pub(crate) fn solve_problem(problem: Arc<dyn Problem>, host: &mut Alone) -> Solution {
    let (mut deepening, mut searcher) = (Deepening::new(&problem, None), problem.clone().searcher(table()));
    deepening.run(&mut *searcher, host, |_, _| ControlFlow::Continue(())).unwrap();
    let Work::Solve(questions) = problem.clone().work() else { panic!("it is not solved by questions") };
    questions.solution(&deepening.best().unwrap().answers)
}

/// Minimax that calls a game endless after more moves than it has situations.
fn loopy_value(
    contest: &Contest,
    situation: &Situation,
    depth: usize,
    known: &mut HashMap<(Situation, usize), Score>,
) -> Score {
    let (Kind::Loopy { endless }, moves) = (contest.kind(), contest.moves(situation)) else { unreachable!() };
    if moves.is_empty() || depth == 0 {
        return if moves.is_empty() { contest.payoff(situation) } else { endless };
    }
    if let Some(&value) = known.get(&(situation.clone(), depth)) {
        return value;
    }
    let values = moves.into_iter().map(|legal| loopy_value(contest, &contest.play(situation, legal), depth - 1, known));
    let value = if situation.mover == LEFT { values.max() } else { values.min() }.unwrap();
    known.insert((situation.clone(), depth), value);
    value
}

/// The score of the side that starts, and every move that attains it unless that is a plain loss.
fn twin(naive: &mut Naive, first: Side) -> (Score, BTreeSet<String>) {
    let (contest, start) = (naive.contest.clone(), naive.contest.with_turn(&naive.start, first));
    let mut value = |situation: &Situation| match contest.kind() {
        Kind::Loopy { .. } => loopy_value(&contest, situation, 80, &mut HashMap::new()),
        _ => naive.value(situation),
    };
    let best = value(&start);
    let score = if start.mover == LEFT { best } else { -best };
    let moves = contest.moves(&start).into_iter().filter(|_| score > 0 || contest.has_payoff());
    let moves = moves.filter(|&legal| value(&contest.play(&start, legal)) == best);
    (score, moves.map(|legal| contest.write_move(&start, legal, MoveStyle::Standard)).collect())
}

fn assert_solved_like_the_twin(position: &str, misere: bool) {
    let (mut naive, setup) = (Naive::read_as(position, misere), Setup { position, misere, ..Setup::default() });
    let class = solve(&setup);
    assert!(class.is_whole && class.prospects.len() == 2 - usize::from(class.has_points), "{position}");
    for (place, side) in [LEFT, RIGHT].into_iter().enumerate() {
        let (score, moves) = twin(&mut naive, side);
        let all = solve(&Setup { first: Some(side), all_moves: true, ..setup }).prospects.swap_remove(0);
        assert_eq!((all.score, all.moves.len()), (score, moves.len()), "{position}, misère {misere}, {side:?}");
        assert_eq!(BTreeSet::from_iter(all.moves), moves, "{position}, misère {misere}, {side:?}");
        if let Some(one) = class.prospects.get(place) {
            assert_eq!(
                (one.score, one.moves.len()),
                (score, moves.len().min(1)),
                "{position}, misère {misere}, {side:?}"
            );
            assert!(one.moves.iter().all(|name| moves.contains(name)), "{position}, misère {misere}, {side:?}");
        }
    }
    assert_eq!(class.nim_value.is_some(), naive.contest.kind() == Kind::Impartial && !misere, "{position}");
    if let Some(value) = class.nim_value {
        assert_eq!(naive::outcome(&format!("{position} + nim:{value}")), 'P', "{position}");
    }
}

fn all_samples() -> impl Iterator<Item = &'static (String, usize)> {
    SAMPLES.iter().flat_map(|(_, samples)| samples)
}

#[test]
fn a_player_can_move_exactly_if_moves_are_listed() {
    // A scoring game has other rules in a sum.
    let texts = all_samples().flat_map(|(position, _)| [position.clone(), format!("{position} + nim:0")]);
    for (contest, start) in texts.filter_map(|text| read_sum(&text, false).ok()) {
        for mover in [LEFT, RIGHT] {
            let situation = Situation { mover, ..start.clone() };
            let has_moves = !contest.moves(&situation).is_empty();
            assert_eq!(contest.can_move(&situation), has_moves, "{}", contest.write_position(&situation));
        }
    }
}

#[test]
fn the_solver_equals_minimax() {
    all_samples().for_each(|(position, _)| assert_solved_like_the_twin(position, false));
}

#[test]
fn it_does_so_under_misere_play() {
    let short = all_samples().filter(|(position, _)| read_sum(position, true).is_ok());
    assert!(short.map(|(position, _)| assert_solved_like_the_twin(position, true)).count() > 500);
}

#[test]
fn it_does_so_in_sums() {
    let can_be_summed = |position: &str| read_sum(&format!("{position} + nim:0"), false).is_ok();
    let (random, mut sums) = (&mut Rng::with_seed(1), 0);
    let summands = Vec::from_iter(all_samples().filter(|(position, count)| *count > 2 && can_be_summed(position)));
    for (_, samples) in SAMPLES.iter().filter(|(game, _)| can_be_summed(game.example)) {
        for round in 0..16 {
            let (position, count) = random.choice(samples).unwrap();
            let pool = if round % 4 == 0 { Vec::from_iter(samples) } else { summands.clone() };
            let fitting = Vec::from_iter(pool.into_iter().filter(|other| other.1 * count <= 3 * MOST_SITUATIONS));
            if let Some((other, _)) = random.choice(fitting) {
                assert_solved_like_the_twin(&format!("{position} + {other}"), round % 3 == 2);
                sums += 1;
            }
        }
    }
    assert!(sums > 400);
}

#[test]
fn it_does_so_in_the_impartial_form_of_every_partisan_game() {
    let is_partisan = |position: &&String| read_sum(position, false).unwrap().0.kind() == Kind::Partisan;
    let partisan =
        all_samples().map(|(position, _)| position).filter(is_partisan).filter(|text| has_a_small_value(text));
    let solved = partisan.enumerate().map(|(number, position)| {
        assert_solved_like_the_twin(&format!("impartial/{position}"), number % 4 == 0);
    });
    assert!(solved.count() > 200);
}

/// Rows of symbols that are drawn at random.
pub(crate) fn random_rows(random: &mut Rng, lengths: &[usize], symbols: &str) -> String {
    let mut row = |&length: &usize| {
        String::from_iter((0..length).map(|_| random.choice(symbols.chars().collect::<Vec<_>>()).unwrap()))
    };
    Vec::from_iter(lengths.iter().map(&mut row)).join("|")
}

#[test]
fn connections_and_inferior_cells_are_sound() {
    let (random, mut solved) = (&mut Rng::with_seed(4), 0);
    let boards: [(&str, &[usize]); 5] = [
        ("hex", &[4; 4]),
        ("hex", &[5; 4]),
        ("hex/non-all-small", &[5; 5]),
        ("y", &[1, 2, 3, 4, 5]),
        ("y", &[1, 2, 3, 4, 5, 6]),
    ];
    while solved < 300 {
        let (game, lengths) = boards[solved % 5];
        let rows = random_rows(random, lengths, "..XO");
        if (7..=11).contains(&rows.matches('.').count()) {
            assert_solved_like_the_twin(&format!("{game}:{rows}"), false);
            solved += 1;
        }
    }
}

#[test]
fn mirror_strategies_are_sound() {
    let random = &mut Rng::with_seed(5);
    let exchanged = |row: &str| row.replace('X', "x").replace('O', "X").replace('x', "O");
    for round in 0..300 {
        let (game, symbols) = [
            ("col", "....XO#"),
            ("snort", "....XO#"),
            ("fjords", "....XO#"),
            ("clobber", "XXOO."),
            ("cram", "....#"),
            ("nodekayles", "....#"),
        ][round % 6];
        let width = random.usize(3..=4);
        let top = random_rows(random, &[width; 2][..if width == 3 { 2 } else { 1 }], symbols);
        let turned = exchanged(&String::from_iter(top.chars().rev()));
        let flipped = exchanged(&Vec::from_iter(top.rsplit('|')).join("|"));
        let middle = if random.bool() && width == 4 {
            format!("|{}|", random_rows(random, &[width], symbols))
        } else {
            "|".into()
        };
        let position = format!("{game}:{top}{middle}{}", if random.bool() { turned } else { flipped });
        assert_solved_like_the_twin(&format!("{position}{}", ["", " + tree:^", " + nim:1"][random.usize(..3)]), false);
    }
    for position in ["col:6x6", "snort:6x6", "cram:8x8", "snort:2x40", "col:2x60"] {
        assert!(solve(&Setup { position, ..Setup::default() }).prospects.iter().all(|one| one.score < 0), "{position}");
    }
}

#[test]
fn domineering_floors_are_sound_on_larger_boards() {
    let random = &mut Rng::with_seed(2);
    for round in 0..150 {
        let (rows, columns) = [(5, 5), (4, 6), (2, 13), (13, 2), (7, 3)][round % 5];
        let mut row = || String::from_iter((0..columns).map(|_| if random.u8(..6) == 0 { '#' } else { '.' }));
        let board = format!("domineering:{}", Vec::from_iter((0..rows).map(|_| row())).join("|"));
        let value = calculate_value(&board);
        // Beside its own mean a game is as close as it can be, which is where a wrong bound shows.
        for rest in ["", "*", "+-1"] {
            let position = format!(
                "{board} + tree:-({}){}",
                value["mean"].as_str().unwrap(),
                if rest.is_empty() { "".into() } else { format!(" + tree:{rest}") }
            );
            let [left, right] =
                [0, 1].map(|side| solve(&Setup { position: &position, ..Setup::default() }).prospects[side].score > 0);
            assert_eq!(
                calculate_value(&position)["outcome"],
                [["P", "R"], ["L", "N"]][usize::from(left)][usize::from(right)],
                "{position}"
            );
        }
    }
}

fn calculate_value(position: &str) -> serde_json::Value {
    let calculation = Some(Calculation::Value { compared_with: "", thermograph: false, memory_bytes: 0 });
    let problem = load(&Setup { position, calculation, ..Setup::default() }).unwrap();
    serde_json::from_str(&problem.calculation().unwrap()(&mut Alone::default()).unwrap().report).unwrap()
}

/// A value covers runs of moves by one player, which can be far more than alternating play reaches.
fn has_a_small_value(position: &str) -> bool {
    let Ok((contest, start)) = read_sum(position, true) else { return false };
    let (mut seen, mut pending) = (HashSet::new(), vec![start]);
    while let Some(next) = pending.pop().filter(|_| seen.len() < 1000) {
        for situation in [LEFT, RIGHT].map(|side| contest.with_turn(&next, side)) {
            let children = contest.moves(&situation).into_iter().map(|legal| contest.play(&situation, legal));
            pending.extend(children.filter(|child| seen.insert(child.summands.clone())));
        }
    }
    seen.len() < 1000
}

#[test]
fn a_values_sign_is_the_outcome_and_its_text_is_an_equal_game() {
    for (position, _) in all_samples().filter(|(position, _)| has_a_small_value(position)) {
        let value = calculate_value(position);
        assert_eq!(value["outcome"], naive::outcome(position).to_string(), "{position}");
        let difference = format!("{position} + tree:-({})", value["value"].as_str().unwrap());
        assert!(
            solve(&Setup { position: &difference, ..Setup::default() }).prospects.iter().all(|one| one.score < 0),
            "{difference}"
        );
    }
}

#[test]
fn positions_read_back_and_moves_have_names_of_their_own() {
    for (position, _) in all_samples() {
        let (contest, start) = read_sum(position, false).unwrap();
        assert_eq!(&contest.write_position(&start), position);
        assert!(!contest.diagram(&start).is_empty());
        for situation in [LEFT, RIGHT].map(|side| contest.with_turn(&start, side)) {
            for legal in contest.moves(&situation) {
                let name = contest.write_move(&situation, legal, MoveStyle::Standard);
                assert_eq!(contest.read_move(&situation, &name), Ok(legal), "{position}: {name}");
                let played =
                    load(&Setup { position, moves: &name, first: Some(situation.mover), ..Setup::default() }).unwrap();
                let again =
                    load(&Setup { position: &played.position(), first: Some(played.mover()), ..Setup::default() })
                        .unwrap();
                assert_eq!(played.perft(2), again.perft(2), "{position}: {name}");
            }
        }
    }
}

fn prove(position: &str, misere: bool) -> Proof {
    let (solution, (contest, situation)) =
        (solve(&Setup { position, misere, ..Setup::default() }), read_sum(position, misere).unwrap());
    let guarantees =
        solution.prospects.iter().flat_map(|one| Guarantee::of_score(one.first, one.score, solution.has_points));
    let mut strategist = Strategist::new(&contest, &situation, table());
    let choose = &mut |situation: &_, payoff, _| {
        Ok(strategist.choose(situation, payoff, &mut Alone::default()).unwrap().map(usize::from))
    };
    let (position, guarantees) = (position.into(), guarantees.collect());
    let mut proof = Proof { position, is_misere: misere, guarantees, format: Format::Plain, walk: Vec::new() };
    Prover::new(&contest, 100_000, choose).prove(&mut proof, &situation).unwrap();
    proof
}

#[test]
fn proofs_check_and_prove_no_more_than_is_true() {
    for (number, (position, _)) in all_samples().enumerate().filter(|(number, _)| number % 2 == 0) {
        let misere = number % 4 == 0 && read_sum(position, true).is_ok();
        let (mut proof, (contest, situation)) =
            (Proof::from_bytes(&prove(position, misere).to_bytes()).unwrap(), read_sum(position, misere).unwrap());
        proof.check(&contest, &situation).unwrap_or_else(|error| panic!("{position}: {error}"));
        proof.guarantees[0].payoff += 1;
        assert!(proof.check(&contest, &situation).is_err(), "{position}");
    }
}

/// A proof names a move by its place in the rules' order, so that order may never change.
#[test]
fn stored_proofs_of_every_game_still_check() {
    let golden = include_str!("golden/proofs-1.txt");
    let proofs = Vec::from_iter(golden.split("\n\n").map(|text| Proof::from_bytes(text.as_bytes()).unwrap()));
    for proof in &proofs {
        let (contest, situation) = read_sum(&proof.position, proof.is_misere).unwrap();
        proof.check(&contest, &situation).unwrap_or_else(|error| panic!("{}: {error}", proof.position));
    }
    for game in COMBINATORIAL_GAMES {
        let text = || String::from_utf8(prove(game.example, false).to_bytes()).unwrap();
        assert!(
            proofs.iter().any(|proof| proof.position == game.example),
            "add a blank line and this to golden/proofs-1.txt:\n{}",
            text()
        );
    }
}

#[test]
fn no_text_panics_and_every_refusal_has_a_place() {
    let (random, junk) =
        (&mut Rng::with_seed(3), Vec::from_iter("0123456789,,;;=--<|||..XO#xé(){}+ \nRGBD~?*^/".chars()));
    for _ in 0..20_000 {
        let mut text = Vec::from_iter(random.choice(COMBINATORIAL_GAMES).unwrap().example.chars());
        for _ in 0..random.usize(1..4) {
            let place = random.usize(2..=text.len());
            text.splice(
                place..text.len().min(place + random.usize(..2)),
                random.choice(&junk).copied().filter(|_| random.bool()),
            );
        }
        let position = String::from_iter(text);
        match read_sum(&position, false) {
            Ok((contest, situation)) => drop(read_sum(&contest.write_position(&situation), false).expect(&position)),
            Err(error) => assert!(
                error.to_string().contains("at column") && error.to_string().lines().count() == 1,
                "{position:?}: {error}"
            ),
        }
    }
}

/// The split tree merges nodes by key, and a worker names a move by its place.
#[test]
fn nodes_with_one_key_list_the_same_moves() {
    for position in COMBINATORIAL_GAMES.iter().map(|game| game.example).chain(["flume:3x4"]) {
        let problem = load(&Setup { position, ..Setup::default() }).unwrap();
        let query = Deepening::new(&problem, None).query().filter(|_| problem.calculation().is_none());
        let Some(query) = query else { continue };
        let children = |path: &[_]| problem.children(path, query.depth, query.horizon).unwrap();
        let (mut lists, mut paths) = (HashMap::new(), std::collections::VecDeque::from([Vec::new()]));
        while let Some(path) = paths.pop_front().filter(|_| lists.len() < 150) {
            for (index, child) in (0..).zip(children(&path)).filter(|(_, child)| child.ended.is_none()) {
                let path = [&path[..], &[index]].concat();
                let list = Vec::from_iter(children(&path).iter().map(|next| (next.key, next.turn_changes)));
                match lists.insert(child.key, list.clone()) {
                    Some(other) => assert_eq!(list, other, "{position} at {path:?}"),
                    None => paths.push_back(path),
                }
            }
        }
    }
}
