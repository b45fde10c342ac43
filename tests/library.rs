//! The library, and programs that add a game or a scheduler: the examples.

use std::process::Command;
use std::sync::LazyLock;

use plygrid::game::Side;
use plygrid::ruleset::{Component, Fault, Grid, Kind, Law, Position, Reading, Ruleset, each, regions};
use plygrid::{JobSpec, Target};
use plygrid_proto::Client;
use plygrid_run::describe::job_json;
use serde_json::{Value, json};

use crate::common::*;

/// What Cargo says as it brings the examples up to date. After `cargo test --workspace` they already are.
static ARTIFACTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--workspace", "--examples", "--message-format=json-render-diagnostics"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Cargo sets these for a test, and some build scripts would take them for a change.
    let is_cargos = |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|own| name.starts_with(own));
    for (name, _) in std::env::vars().filter(|(name, _)| is_cargos(name)) {
        cargo.env_remove(name);
    }
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
});

fn example(name: &str, arguments: &str) -> Command {
    let artifact = ARTIFACTS.iter().find(|artifact| artifact["target"]["name"] == name).unwrap();
    let mut command = isolate(Command::new(artifact["executable"].as_str().unwrap()));
    command.args(arguments.split_whitespace());
    command
}

fn ask(name: &str, arguments: &str) -> Value {
    parse(&example(name, arguments).arg("--json").output().unwrap())
}

#[test]
fn an_added_game_is_counted_solved_and_measured() {
    // Seven plies fill one column in seven ways.
    assert_eq!(ask("connect_four", "perft connect-four: --depth 7")["leaves"], 7_u64.pow(7) - 7);
    let solve = |target| ask("connect_four", &format!("solve connect-four:4455 --depth 12 {target}"));
    for found in [solve("--sequential"), solve("--workers 3 --grain 100")] {
        assert_eq!((&found["result"], &found["plies"]), (&json!("win"), &json!(3)), "{found}");
    }
    refused(example("connect_four", "solve connect-four:48"), 2, "move 2");

    let folder = tempfile::tempdir().unwrap();
    let sweep = "lab speedup --mode sim --from connect-four: --random 2 --depth 20 --workers 4 --latency 0 --out";
    let summary = ask("connect_four", &format!("{sweep} {}", folder.path().display()));
    assert!(summary["runs"].as_array().unwrap().iter().any(|run| run["speedup"].as_f64() > Some(1.0)), "{summary}");
}

#[test]
fn an_added_ruleset_is_solved_valued_and_summed() {
    // The previous player wins from 0, 2, 5, 7, 10, 12, 15, 17, 20, 22, 34, ... (OEIS A030193).
    for (heap, result) in [(22, "loss"), (29, "win"), (34, "loss")] {
        assert_eq!(ask("subtract_a_square", &format!("solve squares:{heap} --workers 2"))["result"], result);
    }
    // The nim values begin 0 1 0 1 2 (OEIS A014586).
    assert_eq!(ask("subtract_a_square", "solve squares:4+nim:2 --sequential")["result"], "loss");
    assert_eq!(ask("subtract_a_square", "value squares:4")["value"], "*2");
}

#[test]
fn an_added_scheduler_gives_the_sequential_value() {
    for position in [format!("{MIDDLE} --depth 9"), "W:W31,33,37:B19,26 --depth 9".into(), "hex:3x3".into()] {
        let found = ask("root_split", &format!("solve {position} --exact --workers 3 --scheduler root"));
        assert_eq!(found["score"], sequential_score(&format!("{position} --exact")), "{position}");
    }
    refused(plygrid("solve start --depth 3 --workers 2 --scheduler root"), 2, "invalid value 'root'");
}

#[test]
fn a_worker_that_lacks_the_game_is_passed_over() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(example("connect_four", "coordinator"));
    cluster.add_worker("plain", "");
    cluster.await_workers(1);
    let job = ask("connect_four", &format!("solve connect-four:4455 --depth 8 --detach --cluster {}", cluster.url));
    let job = job["job"].as_str().unwrap();
    eventually("it is said", || cluster.log("coordinator").contains("worker plain lacks the game connect-four"));

    let data = cluster.path("able");
    let able = format!("worker --threads 1 --name able --coordinator {} --data {}", cluster.url, data.display());
    cluster.workers.push(Process::start(&mut example("connect_four", &able)));
    let found = cluster.json(&format!("job wait {job}"));
    assert_eq!((&found["result"], found["workers"].as_array().map(Vec::len)), (&json!("win"), Some(1)), "{found}");
}

/// The game of `docs/adding-a-game.md`, as a crate outside would write it.
struct Clobber(Grid);

impl Ruleset for Clobber {
    fn name(&self) -> String {
        "myclobber".into()
    }

    fn board(&self) -> String {
        self.0.identity()
    }

    fn kind(&self) -> Kind {
        Kind::Partisan
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let (own, other) = position.sides(side);
        for from in each(own & self.0.around(other)) {
            for to in each(self.0.around(from) & other) {
                let after = position.with_sides(side, own ^ from ^ to, other ^ to);
                options.push(Position { empty: position.empty | from, ..after });
            }
        }
    }

    fn write(&self, position: &Position) -> String {
        self.0.write(position)
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        let [before, after] = [before, after].map(|position| position.sides(side).0);
        format!("{}x{}", self.0.name(before & !after), self.0.name(after & !before))
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Captures { rows: self.0.rows, columns: self.0.columns })
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        for region in regions(position.left | position.right, |cells| self.0.around(cells)) {
            components.push(self.0.standard_with_colours(&position.map(|cells| cells & region)));
        }
    }
}

#[test]
fn a_ruleset_outside_can_use_a_grid_and_point_at_a_fault() {
    fn read(text: &str) -> Result<Reading, Fault> {
        let (grid, position) = Grid::read(text, Grid::checkered)?;
        Ok(Reading::of(Clobber(grid), position))
    }
    plygrid::register_ruleset("RxC", "myclobber:3x3", read).unwrap();
    let solve = |position: String| plygrid::solve(JobSpec { position, ..JobSpec::default() }, &Target::Sequential);
    for board in ["3x3", "2x5", "XXO.|.#OX", "XOO"] {
        let [own, built_in] = ["myclobber", "clobber"].map(|game| {
            let job = solve(format!("{game}:{board}")).unwrap();
            assert_eq!(job.state(), plygrid::job::JobState::Done);
            job.evaluation.unwrap().solution.unwrap().outcome
        });
        assert_eq!(own, built_in, "{board}");
    }
    let error = solve("myclobber:XO|X?".into()).unwrap_err().to_string();
    assert!(error.contains("column 15: a cell is one of"), "{error}");
}

/// The result, and the nodes that it took.
fn outcome(job: &Value) -> (Value, u64) {
    (json!([job["state"], job["result"], job["goals"]]), job["nodes"].as_u64().unwrap())
}

#[tokio::main]
async fn over_grpc(url: &str, spec: JobSpec) -> plygrid::Job {
    let client = Client::dial(url, &Default::default()).unwrap();
    client.wait(&client.submit(spec).await.unwrap().id, |_| ()).await.unwrap()
}

#[test]
fn every_interface_gives_one_result_at_about_one_cost() {
    // An exact search alone would need far more than the limit below for this long win.
    let composition = "draughts/english:W:W22,23,29,30:B3,12";
    let ending = "draughts/russian:W:WKa1,Kc1,Ke1:BKh4";
    let rules = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/gdl/quarry.kif");
    let cluster = Cluster::with_workers(1);
    let api = Api(cluster.http.clone());
    let (own, list) = (cluster.path("own"), cluster.path("list.txt"));
    // SAFETY: the tests read the environment only through the standard library, which locks it.
    unsafe { std::env::set_var("PLYGRID_TABLES", &own) };

    for (position, most_nodes) in [(composition, 7_000_000), (ending, 0), (&format!("gdl:{rules}"), 1_000_000)] {
        let text = if position.starts_with("gdl") { std::fs::read_to_string(rules).unwrap() } else { String::new() };
        let spec = JobSpec { position: position.into(), rules: text.clone(), ..JobSpec::default() };
        std::fs::write(&list, position).unwrap();
        let local =
            |arguments: &str| parse(&plygrid(arguments).arg("--json").env("PLYGRID_TABLES", &own).output().unwrap());
        // The first run at each place finds no tables there.
        let found = [
            ("gRPC", job_json(&over_grpc(&cluster.url, spec.clone()))),
            ("HTTP", api.finish(&api.submit(json!({ "position": position, "rules": text, "cold": true })))),
            (
                "--detach",
                cluster.json(&format!("job wait {}", cluster.submit(&format!("{position} --cold --key {most_nodes}")))),
            ),
            ("the library", job_json(&plygrid::solve(spec, &Target::Embedded(1)).unwrap())),
            ("--batch", local(&format!("solve --batch {} --workers 1", list.display()))["results"][0].take()),
            ("--sequential", local(&format!("solve {position} --sequential"))),
        ];
        let (result, nodes) = outcome(&local(&format!("solve {position} --workers 1")));
        assert!(
            result[0] == "done" && (result[1] != "unknown" || result[2].is_array()) && nodes <= most_nodes,
            "{result} {nodes}"
        );
        for (interface, job) in found {
            let (other, cost) = outcome(&job);
            assert!(
                other == result && cost.abs_diff(nodes) <= nodes / 2,
                "{interface} took {cost} nodes, and not {nodes}: {job}"
            );
        }
    }
    assert!(own.join("endgame-russian-0m3k-0m1k.plyg").exists());
}
