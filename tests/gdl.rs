//! Games written in GDL, through the binary: each solution concept, each fault, and play.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{Cluster, json, parse, plygrid, refused};

const ROCK_PAPER_SCISSORS: &str = "role(ann). role(bob). hand(rock). hand(paper). hand(scissors).
    beats(rock, scissors). beats(scissors, paper). beats(paper, rock).
    legal(R, H) :- role(R), hand(H).
    next(shows(R, H)) :- does(R, H).
    terminal :- true(shows(_, _)).
    goal(R, 100) :- true(shows(R, A)), true(shows(_, B)), beats(A, B).
    goal(R, 0) :- true(shows(R, A)), true(shows(_, B)), beats(B, A).
    goal(R, 50) :- true(shows(R, A)), true(shows(S, A)), R \\= S.";

/// A game on an explicit graph, from state `s`. An edge is its state, each role's move and the next state.
fn explicit(roles: &str, edges: &[&str], goals: &[&str]) -> String {
    let roles = Vec::from_iter(roles.split(' '));
    let mut rules = String::from_iter(roles.iter().map(|role| format!("(role {role})\n"))) + "(init (at s))\n";
    for edge in edges {
        let words = Vec::from_iter(edge.split(' '));
        let (from, moves, to) = (words[0], &words[1..words.len() - 1], words[words.len() - 1]);
        let mut done = String::new();
        for (role, played) in roles.iter().zip(moves) {
            rules += &format!("(<= (legal {role} {played}) (true (at {from})))\n");
            done += &format!(" (does {role} {played})");
        }
        rules += &format!("(<= (next (at {to})) (true (at {from})){done})\n");
    }
    for (state, goals) in goals.iter().map(|line| line.split_once(' ').unwrap_or((line, ""))) {
        rules += &format!("(<= terminal (true (at {state})))\n");
        rules.extend(
            roles
                .iter()
                .zip(goals.split_whitespace())
                .map(|(role, goal)| format!("(<= (goal {role} {goal}) (true (at {state})))\n")),
        );
    }
    rules
}

/// Two roles take 1 or 2 from any of three heaps in turn, and whoever takes the last counter wins.
fn heaps(sizes: [u32; 3]) -> String {
    let mut rules = String::from_iter((0..30).map(|n| format!("(less {} 1 {n}) (less {} 2 {n})\n", n + 1, n + 2)));
    rules.extend(sizes.iter().enumerate().map(|(heap, size)| format!("(init (heap {heap} {size}))\n")));
    rules
        + "(role a) (role b) (other a b) (other b a) (init (turn a))
        (<= (legal ?r (take ?h ?k)) (true (turn ?r)) (true (heap ?h ?n)) (less ?n ?k ?m))
        (<= (legal ?r wait) (other ?r ?s) (true (turn ?s)))
        (<= (taken ?h) (does ?r (take ?h ?k)))
        (<= (next (heap ?h ?m)) (does ?r (take ?h ?k)) (true (heap ?h ?n)) (less ?n ?k ?m))
        (<= (next (heap ?h ?n)) (true (heap ?h ?n)) (not (taken ?h)))
        (<= (next (turn ?s)) (true (turn ?r)) (other ?r ?s))
        (<= open (true (heap ?h ?n)) (distinct ?n 0))
        (<= terminal (not open))
        (<= (goal ?r 0) (true (turn ?r)))
        (<= (goal ?s 100) (true (turn ?r)) (other ?r ?s))"
}

struct Rules(TempDir);

impl Rules {
    fn of(text: &str) -> Rules {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("game"), text).unwrap();
        Rules(folder)
    }

    fn position(&self) -> String {
        format!("gdl:{}", self.0.path().join("game").display())
    }

    fn command(&self, arguments: &str) -> Command {
        plygrid(&format!("{arguments} {} --json", self.position()))
    }

    fn run(&self, arguments: &str) -> Value {
        parse(&self.command(arguments).output().unwrap())
    }

    /// The concept and the goals, which must be the same alone and on workers.
    fn solved(&self) -> Value {
        let [alone, shared] = ["--sequential", "--workers 4"].map(|target| self.run(&format!("solve {target}")));
        assert_eq!((&alone["concept"], &alone["goals"]), (&shared["concept"], &shared["goals"]));
        json!([alone["concept"], alone["goals"]])
    }
}

#[test]
fn a_puzzle_gets_its_best_goal_by_a_shortest_plan_even_with_a_cycle() {
    let puzzle = Rules::of(&explicit(
        "me",
        &["s a t", "s b u", "t back s", "t c v", "u d w", "w e v", "s f x"],
        &["v 90", "x 10"],
    ));
    assert_eq!(puzzle.solved(), json!(["best-goal", [90]]));
    let solved = puzzle.run("solve");
    assert_eq!((&solved["pv"], &solved["cycle"]), (&json!(["a", "c"]), &json!(["a", "back"])));
}

#[test]
fn minimax_is_split_over_a_cluster_that_never_sees_the_file() {
    let cluster = Cluster::with_workers(2);
    for (sizes, goals) in [([19, 20, 21], [100, 0]), ([19, 22, 21], [0, 100])] {
        let game = Rules::of(&heaps(sizes));
        let solved = cluster.json(&format!("solve {} --grain 50", game.position()));
        assert_eq!((&solved["concept"], &solved["goals"]), (&json!("minimax"), &json!(goals)));
        assert!(solved["tasks"].as_u64() > Some(3), "{solved}");
        let enumerated = game.run("solve --enumerate");
        assert_eq!(enumerated["goals"], json!(goals));
        assert!(solved["constant_sum"] == "assumed" && enumerated["constant_sum"] == "established");
        let mut after = game.command("solve --sequential");
        assert_eq!(
            parse(&after.args(["--moves", solved["best_move"].as_str().unwrap()]).output().unwrap())["goals"],
            json!(goals)
        );
    }
}

#[test]
fn simultaneous_moves_get_mixed_strategies() {
    let game = Rules::of(ROCK_PAPER_SCISSORS);
    assert_eq!(game.solved(), json!(["mixed", [50, 50]]));
    let (solved, thirds) =
        (game.run("solve"), json!({ "rock": 0.333333333, "paper": 0.333333333, "scissors": 0.333333333 }));
    assert_eq!((&solved["states"], &solved["strategies"]), (&json!(10), &json!([thirds, thirds])));
    assert_eq!(
        (&game.run("perft --depth 1")["leaves"], &game.run("perft --depth 2")["leaves"]),
        (&json!(9), &json!(0))
    );
    assert!(game.run("moves")["moves"].as_array().unwrap().contains(&json!("[rock paper]")));

    let uneven = explicit("a b", &["s x x t", "s x y u", "s y x u", "s y y v"], &["t 100 0", "u 0 100", "v 25 75"]);
    let solved = Rules::of(&uneven).run("solve");
    assert_eq!((&solved["goals"], &solved["strategies"][1]), (&json!([20, 80]), &json!({ "x": 0.2, "y": 0.8 })));
}

#[test]
fn other_games_get_backward_induction_or_security_levels() {
    let trust = explicit(
        "a b",
        &["s keep no t", "s lend no u", "u no repay v", "u no run w"],
        &["t 20 20", "v 50 50", "w 0 90"],
    );
    assert_eq!(Rules::of(&trust).solved(), json!(["backward-induction", [20, 20]]));
    let three = explicit(
        "a b c",
        &["s x no no t", "s y no no u", "u no no p v", "u no no q w"],
        &["t 1 0 0", "v 0 5 1", "w 9 0 2"],
    );
    assert_eq!(Rules::of(&three).solved(), json!(["backward-induction", [9, 0, 2]]));
    let dilemma =
        explicit("a b", &["s c c t", "s c d u", "s d c v", "s d d w"], &["t 30 30", "u 0 50", "v 50 0", "w 10 15"]);
    assert_eq!(Rules::of(&dilemma).solved(), json!(["security", [10, 15]]));
}

#[test]
fn a_wrong_guess_of_minimax_is_taken_back() {
    // Random play stops long before the end of this corridor, where the goals have another sum.
    let state = |step: usize| if step == 0 { "s".into() } else { format!("s{step}") };
    let steps = (0..30)
        .flat_map(|step| [format!("{} go no {}", state(step), state(step + 1)), format!("{} stop no t", state(step))]);
    let steps = Vec::from_iter(steps);
    let game =
        Rules::of(&explicit("a b", &Vec::from_iter(steps.iter().map(String::as_str)), &["t 40 60", "s30 70 70"]));
    assert_eq!(game.solved(), json!(["backward-induction", [70, 70]]));
}

#[test]
fn an_odd_state_that_best_play_avoids_changes_no_answer() {
    // The second role never enters the corridor, though a search may look down it. Random play does not get far.
    let corridor = (0..30).flat_map(|step| [format!("c{step} go no c{}", step + 1), format!("c{step} stop no lost")]);
    let corridor = Vec::from_iter(corridor);
    for (edges, goals) in [
        (&[][..], &["c30 80 100"][..]),
        (&[], &["c30 80"]),
        (&["c30 x x lost", "c30 y y lost", "c30 x y even", "c30 y x even"], &[]),
        (&["c30 go no c29"], &[]),
    ] {
        // Whichever move is listed first is searched first.
        for (enter, refuse) in [("a", "z"), ("z", "a")] {
            let choices = [format!("asked no {enter} c0"), format!("asked no {refuse} off"), "off go no lost".into()];
            let mut all = vec!["s safe no even", "s offer no asked"];
            all.extend(choices.iter().chain(&corridor).map(String::as_str).chain(edges.iter().copied()));
            let game = Rules::of(&explicit("a b", &all, &[&["even 50 50", "lost 0 100"], goals].concat()));
            assert_eq!(game.solved(), json!(["minimax", [50, 50]]), "{edges:?} {goals:?}");
        }
    }
}

#[test]
fn a_rare_ending_with_another_sum_changes_no_answer() {
    let game = Rules::of(include_str!("data/rare-ending.kif"));
    // Whether a worker comes upon that ending is a race.
    for _ in 0..4 {
        assert_eq!(game.solved(), json!(["minimax", [50, 50]]));
    }
}

#[test]
fn faults_in_the_rules_are_reported_with_their_place() {
    for (rules, cause) in [
        (explicit("a b", &["s x no t", "t no y u"], &["u 50"]), "b has no goal when the game ends after [x no] [no y]"),
        (
            explicit("a", &["s x t", "s y u"], &["t 1", "u 2", "u 3"]),
            "a has several goals, [2, 3], when the game ends after y",
        ),
        (explicit("a", &["s x t", "s y u"], &["t 1"]), "a has no legal move, though the game is not over, after y"),
        (explicit("a b", &["s x no t", "s y no u", "u no z s"], &["t 0 100"]), "a state repeats after y [no z]"),
        ("(role a)\n(<= (legal a ?move) (not (true ?move)))".into(), "game:2:"),
        (ROCK_PAPER_SCISSORS.replace("hand(paper)", "hand(paper"), "game:1:"),
    ] {
        let game = Rules::of(&rules);
        refused(game.command("solve --sequential"), 2, cause);
        refused(game.command("solve --workers 2"), 2, cause);
    }
    refused(plygrid("solve gdl:no-such-file.kif"), 2, "cannot read no-such-file.kif");
    refused(Rules::of(ROCK_PAPER_SCISSORS).command("moves --moves rock"), 2, "give each role's move");
    refused(Rules::of(ROCK_PAPER_SCISSORS).command("solve --misere"), 2, "not for a game written in GDL");
}

#[test]
fn a_person_can_take_a_role() {
    let game = Rules::of(&heaps([0, 0, 4]));
    let play = |arguments: &str, typed: &str| {
        let mut child = game
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
        parse(&child.wait_with_output().unwrap())["goals"].clone()
    };
    assert_eq!(play("play", "take 9 9\nhint\nTAKE 2 2\n"), json!([0, 100]));
    assert_eq!(play("play --role b", "(take 2 1)\n"), json!([100, 0]));
    refused(game.command("play --role c"), 2, "no such role");
}

#[test]
fn its_transition_diagram_merges_equal_states() {
    let drawn = Rules::of(&heaps([0, 1, 2])).run("graph --depth 3 --merge");
    let values = Vec::from_iter(drawn["nodes"].as_array().unwrap().iter().map(|node| node["value"].as_str().unwrap()));
    assert_eq!((values.len(), values[0]), (8, "100, 0"));
    let simultaneous = Rules::of(ROCK_PAPER_SCISSORS).run("graph --depth 1");
    assert_eq!(
        (simultaneous["nodes"].as_array().unwrap().len(), &simultaneous["nodes"][0]["value"]),
        (10, &json!("50, 50"))
    );
    assert!(simultaneous["edges"].as_array().unwrap().iter().all(|edge| edge["best"] == false));
}

#[test]
fn the_examples_are_solved_and_the_lab_takes_rules() {
    let examples = Vec::from_iter(std::fs::read_dir("examples/gdl").unwrap().map(|entry| entry.unwrap().path()));
    let mut concepts = Vec::from_iter(
        examples.iter().map(|path| json(&format!("solve gdl:{}", path.display()))["concept"].to_string()),
    );
    concepts.sort();
    assert_eq!(concepts, ["\"minimax\"", "\"mixed\""]);

    let game = Rules::of(&heaps([9, 10, 11]));
    let sweep = format!(
        "lab speedup --from {} --random 2 --workers 2 --latency 0us --out {}",
        game.position(),
        game.0.path().display()
    );
    assert!(json(&sweep)["baseline"]["nodes"].as_u64() > Some(1000));
}
