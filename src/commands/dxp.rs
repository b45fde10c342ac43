//! `plygrid dxp`

use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use clap::Args;
use plygrid_player::{DxpGame, DxpPlayer};
use plygrid_protocols::Fault;
use plygrid_protocols::dxp::{DEFAULT_PORT, Link, Reason, writable_time};
use plygrid_run::describe::counted;
use plygrid_run::{Files, Interrupt};
use serde_json::json;

use crate::failure::{Failure, expected};
use crate::options;
use crate::output::{Output, note};
use crate::process::interruptibly;
use crate::settings::PlayerOptions;

const ACCEPT_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Args)]
pub(crate) struct Options {
    /// Wait here for one program after another; DXP has no authentication [default: 127.0.0.1:27531]
    #[arg(long, value_name = "HOST:PORT", value_parser = address)]
    listen: Option<String>,
    /// Connect to a program that listens instead [default: 127.0.0.1:27531]
    #[arg(long, value_name = "HOST:PORT", value_parser = address, num_args = 0..=1, default_missing_value = "", conflicts_with = "listen")]
    connect: Option<String>,
    /// Ask for this many games, with each colour in turn [default: accept those that the other program asks for]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    games: Option<u32>,
    /// Each side's time for a game that is asked for
    #[arg(long, value_name = "DURATION", value_parser = options::duration, default_value = "5m", requires = "games")]
    clock: Duration,
    /// Each side's moves in that time; 0 for no limit
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=999), default_value_t = 75, requires = "games")]
    max_moves: u32,
    #[command(flatten)]
    player: PlayerOptions,
}

/// `HOST:PORT`, of which either can be left out.
pub(super) fn address(text: &str) -> Result<String, Failure> {
    let text = text.trim();
    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some(both) => both,
        None if text.bytes().all(|byte| byte.is_ascii_digit()) => ("", text),
        None => (text, ""),
    };
    let port = if port.is_empty() { Ok(DEFAULT_PORT) } else { port.parse() };
    let port = port.map_err(|_| expected("HOST:PORT, with a port up to 65535"))?;
    Ok(format!("{}:{port}", if host.is_empty() { "127.0.0.1" } else { host }))
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let (games, played) = interruptibly(move |interrupt| {
        let mut games = Vec::new();
        let played = play(&options, files, interrupt, &mut games);
        (games, played)
    })?;
    if games.is_empty() && played.is_err() {
        return played;
    }
    let [wins, draws, losses, unknown] =
        ["win", "draw", "loss", "unknown"].map(|name| games.iter().filter(|game| result(game) == name).count());
    let games = Vec::from_iter(games.iter().map(|game| {
        json!({ "opponent": game.opponent, "colour": colour(game), "result": result(game), "moves": game.moves })
    }));
    output.print(
        &json!({ "wins": wins, "draws": draws, "losses": losses, "unknown": unknown, "games": games }),
        &format!("{wins} won, {draws} drawn, {losses} lost, {unknown} with no result"),
    )?;
    played
}

fn result(game: &DxpGame) -> &'static str {
    match game.result {
        Reason::SenderWins => "win",
        Reason::Draw => "draw",
        Reason::SenderLoses => "loss",
        Reason::Unstated => "unknown",
    }
}

fn colour(game: &DxpGame) -> &'static str {
    if game.was_white { "white" } else { "black" }
}

fn play(options: &Options, files: &Files, interrupt: &Interrupt, games: &mut Vec<DxpGame>) -> Result<(), Failure> {
    let mut player = DxpPlayer::new(options.player.settings(files)?, interrupt.clone())?;
    let mut session = |link: Link| {
        let ended = |game: DxpGame| {
            note(&format!(
                "{} with {} against {}, in {}",
                result(&game),
                colour(&game),
                game.opponent,
                counted(game.moves.len(), "ply")
            ));
            games.push(game);
        };
        let played = match options.games {
            Some(count) => player.initiate(&link, (count, writable_time(options.clock), options.max_moves), ended),
            None => player.follow(&link, ended),
        };
        played.or_else(
            |fault| if fault == Fault::Stopped { Ok(()) } else { Err(format!("the other program failed: {fault}")) },
        )
    };
    if let Some(address) = &options.connect {
        return session(Link::connect(address).map_err(Failure::failed)?).map_err(Failure::Failed);
    }
    let address = options.listen.clone().map_or_else(|| address(""), Ok)?;
    let cannot_listen = |error| Failure::Failed(format!("cannot listen at {address}: {error}"));
    let listener = TcpListener::bind(&address).map_err(cannot_listen)?;
    listener.set_nonblocking(true).map_err(cannot_listen)?;
    note(&format!("listening at {}", listener.local_addr().map_err(cannot_listen)?));
    while !interrupt.is_raised() {
        let open = |(stream, _): (TcpStream, _)| stream.set_nonblocking(false).and_then(|()| Link::new(stream));
        match listener.accept().and_then(open).map(&mut session) {
            Ok(played) if options.games.is_some() => return played.map_err(Failure::Failed),
            Ok(played) => played.unwrap_or_else(|cause| note(&cause)),
            Err(_) => std::thread::sleep(ACCEPT_INTERVAL),
        }
    }
    Ok(())
}
