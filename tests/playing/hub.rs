//! `plygrid hub`, as its clients use it.

use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::process::{Command, Stdio};

use plygrid_play::Board;
use plygrid_protocols::hub::Line;
use rustix::process::Signal;

use crate::common::{Cluster, Process, eventually, plygrid, refused};

/// An engine whose standard error is merged into its output.
struct Hub {
    process: Process,
    output: BufReader<PipeReader>,
}

impl Hub {
    fn start(mut command: Command) -> Hub {
        let (output, input) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(input.try_clone().unwrap()).stderr(input);
        Hub { process: Process(command.spawn().unwrap()), output: BufReader::new(output) }
    }

    fn on(cluster: &Cluster) -> Hub {
        let mut command = plygrid("hub --settings exact,eval=structure");
        command.env("PLYGRID_CLUSTER", &cluster.url);
        let mut hub = Hub::start(command);
        hub.ask("init", "ready");
        hub
    }

    /// Sends lines that are joined by `;`, and reads up to the line whose command is `last`.
    fn ask(&mut self, lines: &str, last: &str) -> Vec<Line> {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{}", lines.replace(';', "\n")).unwrap();
        let mut heard = Vec::new();
        while heard.last().is_none_or(|line: &Line| line.command() != last) {
            heard.push(Line::read(&mut self.output).unwrap().unwrap_or_else(|| panic!("it ended after {heard:?}")));
        }
        heard
    }

    /// The last `info` and the move of a search that gives no error.
    fn search(&mut self, lines: &str) -> (Line, String) {
        let mut heard = self.ask(lines, "done");
        let done = heard.pop().unwrap();
        assert!(heard.iter().all(|line| line.command() == "info"), "{heard:?}");
        (heard.pop().unwrap(), done.get("move").unwrap().into())
    }

    /// The same, until a cluster of so many workers has answered. On a loaded machine it may be given up.
    fn search_on(&mut self, workers: &str, lines: &str) -> (Line, String) {
        let mut found = None;
        eventually("the cluster answers", || found.insert(self.search(lines)).0.get("workers") == Some(workers));
        found.unwrap()
    }

    /// Ends the input, and gives the exit status and all that is still said.
    fn end(mut self) -> (Option<i32>, String) {
        self.process.0.stdin = None;
        let rest = std::io::read_to_string(&mut self.output).unwrap();
        (self.process.0.wait().unwrap().code(), rest)
    }
}

fn pos(fen: &str) -> String {
    format!("pos pos={}", Board::read(Default::default(), fen).unwrap().for_hub().0)
}

/// The commands heard, without `info`.
fn commands(lines: &[Line]) -> Vec<&str> {
    lines.iter().map(Line::command).filter(|&command| command != "info").collect()
}

fn number(info: &Line, key: &str) -> f64 {
    info.get(key).unwrap().parse().unwrap()
}

/// <https://github.com/AttackingOrDefending/lidraughts-bot/issues/6>
#[test]
fn the_handshake_has_nothing_but_protocol() {
    let mut hub = Hub::start(plygrid("hub"));
    let heard = hub.ask("hub", "wait");
    let mut kinds = commands(&heard);
    kinds.dedup();
    assert_eq!(kinds, ["id", "param", "wait"]);
    let foreign = "set-param name=initial-time value=60;set-param name=bb-size value=6;nonsense here";
    assert_eq!(commands(&hub.ask(&format!("{foreign};set-param name=tt-size value=16;init"), "ready")), ["ready"]);
    assert_eq!(commands(&hub.ask("set-param name=threads value=2;init", "ready")), ["ready"]);
    let (info, _) = hub.search("pos start;level move-time=60;level depth=6;go analyze");
    assert_eq!((info.get("depth"), info.get("workers")), (Some("6"), None));
    assert_eq!(hub.end(), (Some(0), String::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn an_awaited_line_never_arrives_with_earlier_ones() {
    let mut hub = Hub::start(plygrid("hub"));
    hub.process.0.stdin.as_ref().unwrap().write_all(b"hub\n").unwrap();
    let mut chunk = String::new();
    let stat = format!("/proc/{}/stat", hub.process.0.id());
    while !chunk.ends_with("wait\n") {
        eventually("it has written all that it will", || {
            let has_written = rustix::io::ioctl_fionread(hub.output.get_ref()).unwrap() > 0;
            has_written && std::fs::read_to_string(&stat).unwrap().contains(") S ")
        });
        let length = hub.output.fill_buf().unwrap().len();
        chunk = std::io::read_to_string(hub.output.by_ref().take(length as u64)).unwrap();
        assert!(length > 0);
    }
    assert_eq!(chunk, "wait\n");
}

/// <https://github.com/lichess-org/lila/issues/21329>
#[test]
fn a_bad_position_ends_its_search_and_spoils_no_other() {
    let mut hub = Hub::start(plygrid("hub"));
    let too_long = format!("pos start moves={}", "3".repeat(200_000));
    for bad in ["pos pos=Wxyz", "pos start moves=\"32-28 32-28\"", &too_long, "set-param name=variant value=frisian"] {
        let (_, chosen) = hub.search("pos start;level depth=3;go think");
        Board::start(Default::default()).play_text(&chosen).unwrap();
        let heard = hub.ask(&format!("{bad};level depth=3;go think"), "done");
        assert_eq!((commands(&heard), heard.last()), (vec!["error", "error", "done"], Some(&Line::new("done"))));
    }
    let (_, chosen) = hub.search("set-param name=variant value=english;pos start;level depth=3;go think");
    Board::start(plygrid_draughts::Variant::English).play_text(&chosen).unwrap();
}

#[test]
fn a_move_comes_with_a_score_when_it_is_forced_or_the_game_is_already_drawn() {
    let mut hub = Hub::start(plygrid("hub --settings exact,eval=material"));
    let (info, chosen) = hub.search("pos start moves=\"32-28 19-23\";level time=86400;go think");
    assert_eq!((chosen.as_str(), info.get("score"), info.get("depth")), ("28x19x23", Some("0.00"), Some("4")));

    let (start, cycle) = (pos("W:WK47,36:BK4,15"), "47-42 4-9 42-47 9-4 ");
    let (_, chosen) = hub.search(&format!("{start} moves=\"{}\";level time=-1.9 inc=2;go think", cycle.repeat(3)));
    Board::read(Default::default(), "W:WK47,36:BK4,15").unwrap().play_text(&chosen).unwrap();
    assert_eq!(hub.ask(&format!("{};go think", pos("W:W:B15")), "done"), [Line::new("done")]);
}

#[test]
fn endgame_tables_are_used_once_they_are_built() {
    let folder = tempfile::tempdir().unwrap();
    let with_folder = |arguments: &str| {
        let mut command = plygrid(arguments);
        command.env("PLYGRID_TABLES", folder.path());
        command
    };
    assert!(Hub::start(with_folder("hub --settings tables=3")).end().1.contains("tables build --pieces 3"));
    assert!(with_folder("tables build --pieces 3").output().unwrap().status.success());
    let search = format!("{};level depth=1;go think", pos("W:W28,K46:B6"));
    let score = |arguments| number(&Hub::start(with_folder(arguments)).search(&search).0, "score");
    assert!(score("hub") == 99.93 && score("hub --settings tables=0") < 50.0);

    // Each variant has its own.
    let english =
        "set-param name=variant value=english;pos pos=WBeeeeeeeeeeeeeeeeeeeeeeeeeeeeeWW;level depth=1;go think";
    let score = || number(&Hub::start(with_folder("hub")).search(english).0, "score");
    let contest = "match --variant english --opponent self --games 2 --depth 2";
    assert!(score() < 50.0 && with_folder(contest).output().unwrap().status.success());
    refused(with_folder(&format!("{contest} --settings tables=3")), 2, "--pieces 3 --variant english");
    assert!(with_folder("tables build --pieces 3 --variant english").output().unwrap().status.success());
    assert!(score() > 99.0);
}

#[test]
fn pondering_holds_its_move_until_the_hit() {
    let mut hub = Hub::start(plygrid("hub"));
    hub.ask("pos start;level depth=2;go ponder", "info");
    while !hub.ask("ping", "pong").iter().all(|line| line.command() == "pong") {}
    assert_eq!(commands(&hub.ask("ponder-hit", "done")), ["done"]);
    // The clock would be long gone, had it been running.
    let mut heard = hub.ask("level time=0.04;go ponder", "info");
    assert!(number(&heard[0], "time") >= 0.04);
    heard = hub.ask("ping", "pong");
    assert_eq!(commands(&heard), ["pong"]);
    hub.search("ponder-hit");
    hub.ask("level infinite;go analyze", "info");
    assert!(hub.end().1.lines().last().unwrap().starts_with("done move="));
}

#[test]
fn a_file_gives_settings_and_its_faults_are_told_in_the_protocol() {
    let folder = tempfile::tempdir().unwrap();
    let start = |text: &[u8]| {
        std::fs::write(folder.path().join("settings"), text).unwrap();
        let mut command = plygrid("hub");
        command.env("PLYGRID_CONFIG", folder.path().join("settings"));
        Hub::start(command)
    };
    for text in [&include_bytes!("../golden/plygrid-1.ini")[..], b"\xef\xbb\xbf# caf\xc3\xa9\r\n\r\nDEPTH=5\r\n"] {
        assert_eq!(start(text).search("pos start;level move-time=60;go think").0.get("depth"), Some("5"));
    }
    let (status, said) = start(b"depth = 5\nthreads = many\n").end();
    assert!(status == Some(2) && said.starts_with("error message=") && said.contains("line 2"), "{said}");
    assert_eq!(said.lines().count(), 1);
}

/// <https://github.com/official-stockfish/Stockfish/pull/1668> and <https://github.com/lichess-org/lila/issues/7755>
#[test]
fn a_cluster_gives_one_whole_answer_whatever_becomes_of_it() {
    let mut cluster = Cluster::with_workers(3);
    let mut hub = Hub::on(&cluster);
    hub.search_on("3", "pos start;level depth=8;go think");
    assert_eq!(commands(&hub.ask("level move-time=0.2;go think;stop;stop;ping", "pong")), ["done", "pong"]);

    // The first task goes to the worker that joined first.
    let first = cluster.json("status")["workers"][0]["id"].as_str().unwrap()[1..].parse::<usize>().unwrap();
    cluster.workers[first].signal(Signal::STOP);
    hub.ask(&format!("{};level depth=8;go analyze", pos("W:W31,33,37:B19,26")), "info");
    cluster.workers.remove(first);
    let (info, chosen) = hub.search("");
    assert_eq!((chosen.as_str(), info.get("score"), info.get("depth")), ("33-29", Some("99.97"), Some("8")));

    hub.search_on("2", "pos start;level depth=8;go think");
    cluster.coordinator.as_ref().unwrap().signal(Signal::STOP);
    for level in ["time=2 inc=0.05", "move-time=0.1"] {
        assert!(!hub.search(&format!("level {level};go think")).0.has("workers"));
    }
    cluster.coordinator.as_ref().unwrap().signal(Signal::CONT);
    hub.search_on("2", "level depth=8;go think");
    cluster.coordinator = None;
    assert_eq!(hub.search("level depth=9;go think").0.get("depth"), Some("9"));
    assert_eq!(hub.end(), (Some(0), String::new()));
}

/// <https://github.com/official-stockfish/Stockfish/pull/1896>
#[test]
fn a_node_limit_counts_every_worker() {
    for (settings, workers) in [("threads=2", None), ("workers=2,threads=2", Some("2")), ("workers=4", Some("4"))] {
        let mut hub = Hub::start(plygrid(&format!("hub --settings {settings}")));
        let search = "pos start;level nodes=1000000;go think";
        let (info, _) = if let Some(workers) = workers { hub.search_on(workers, search) } else { hub.search(search) };
        assert!((1e6..2e6).contains(&number(&info, "nodes")), "{info}");
    }
}
