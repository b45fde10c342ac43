//! `plygrid book`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, Subcommand};
use plygrid_analysis::{BookBuild, BookExport};
use plygrid_game::{MoveStyle, Side};
use plygrid_jobs::Load;
use plygrid_play::Board;
use plygrid_play::book::{Book, BookMove, Interest, MAX_BOOK_POSITIONS};
use plygrid_proto::JobSpec;
use plygrid_run::Files;
use plygrid_run::describe::counted;
use serde_json::{Value, json};

use super::replay::refuse_to_overwrite;
use crate::failure::Failure;
use crate::options::{choice, count_up_to};
use crate::output::{Output, note, printable, write_file};
use crate::progress::Progress;
use crate::searching::SearchOptions;

const SIDES: [(&str, Side, &str); 2] = [("white", Side::First, ""), ("black", Side::Second, "")];

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Grow a book from a position; the same command resumes or extends its file
    Build(Box<BuildOptions>),
    /// List a position's moves, best first
    Query(Place),
    /// Write a book's likeliest lines as PDN, or as a page to click through
    Export(ExportOptions),
}

#[derive(Args)]
#[command(after_help = "The limits hold for the search after each move. With none, that is 1M nodes.")]
pub(crate) struct BuildOptions {
    /// A position of draughts, such as start, draughts/english:start or a FEN
    position: String,
    /// Moves to play first, such as "32-28 19-23"
    #[arg(long, default_value = "", hide_default_value = true)]
    moves: String,
    /// The book
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How many positions are to have a score for every move, up to 2M
    #[arg(long, value_name = "N", value_parser = count_up_to(MAX_BOOK_POSITIONS, "positions"))]
    positions: usize,
    /// Prepare for this side only: follow its best moves, and all of the other side's
    #[arg(long, value_name = "SIDE", value_parser = choice(SIDES), ignore_case = true)]
    side: Option<Side>,
    /// What a ply costs a line, in hundredths of a man; less gives a deeper and narrower book
    #[arg(long, value_name = "N", default_value_t = Interest::PLY_COST, value_parser = clap::value_parser!(u32).range(1..=1000))]
    ply_cost: u32,
    /// Take the openings of these PDN games first, the commonest before the others
    #[arg(long, value_name = "FILE")]
    games: Option<PathBuf>,
    /// How much of each of those games to take
    #[arg(long, value_name = "N", default_value_t = 16, requires = "games")]
    game_plies: usize,
    #[command(flatten)]
    search: SearchOptions,
}

#[derive(Args)]
pub(crate) struct Place {
    /// A file from `plygrid book build`
    book: PathBuf,
    /// Moves from the position that the book was built from
    #[arg(long, default_value = "", hide_default_value = true)]
    moves: String,
}

#[derive(Args)]
pub(crate) struct ExportOptions {
    #[command(flatten)]
    place: Place,
    /// Write FILE.pdn or FILE.html; may be repeated
    #[arg(long, value_name = "FILE", required = true)]
    out: Vec<PathBuf>,
    /// The most positions to write
    #[arg(long, value_name = "N", value_parser = count_up_to(MAX_BOOK_POSITIONS, "positions"), default_value = "1000")]
    positions: usize,
}

impl Place {
    fn open(&self, files: &Files) -> Result<(Book, Board), Failure> {
        let book = files.read_book(&self.book)?;
        let mut board = book.start().clone();
        board.play_all(&self.moves).map_err(Failure::BadInput)?;
        Ok((book, board))
    }
}

pub(crate) fn run(action: Action, files: &Files, output: Output) -> Result<(), Failure> {
    match action {
        Action::Build(options) => build(*options, files, output),
        Action::Query(place) => {
            let (book, board) = place.open(files)?;
            let (json, text) = describe(&book, &board);
            output.print(&json, &text)
        }
        Action::Export(options) => export(&options, files, output),
    }
}

fn build(mut options: BuildOptions, files: &Files, output: Output) -> Result<(), Failure> {
    let position = JobSpec { position: options.position, moves: options.moves, ..JobSpec::default() };
    let mut search = options.search.spec(position, files)?;
    if !search.has_limit() {
        search.nodes = Some(super::analyze::DEFAULT_NODES);
    }
    files.load(&search)?;
    let start = search.board().map_err(|_| Failure::bad("a book is for a position of draughts"))?;
    if start.legal_moves().is_empty() {
        return Err(Failure::bad("the game is already over"));
    }
    let mut build = BookBuild {
        path: &options.out,
        start,
        search,
        table_bytes: options.search.take_table_bytes(),
        interest: Interest { ply_cost: options.ply_cost, repertoire: options.side },
        positions: options.positions,
        seeds: Vec::new(),
    };
    if let Some(path) = &options.games
        && build.seed(path, options.game_plies, files, |fault| note(&format!("warning: {fault}")))? == 0
    {
        return Err(Failure::BadInput(format!("{} has no game of the book's variant", path.display())));
    }
    let started = Instant::now();
    options.search.with_session(files, |session| {
        let mut growth = build.run(session, &Progress::of(1))?;
        let book = growth.book();
        let (mut json, text) = describe(book, book.start());
        json["seconds"] = json!(started.elapsed().as_secs_f64());
        output.print(&json, &text)?;
        match (book.positions() < options.positions, session.interrupt().is_raised()) {
            (true, true) => return Err(Failure::failed("interrupted; run the same command to resume")),
            (true, false) => note("the book is smaller than asked, since every line in it is decided"),
            (false, _) => {}
        }
        Ok(())
    })
}

/// A book and the moves of one of its positions, as JSON and as text.
fn describe(book: &Book, board: &Board) -> (Value, String) {
    let moves = book.moves(board);
    let rows = Vec::from_iter(moves.iter().zip(book.positions_below(&moves)));
    let name = |one: &BookMove| board.spell(one.played, MoveStyle::Standard);
    let listed = rows.iter().map(|(one, below)| {
        json!({ "move": name(one), "score": one.score, "positions": below, "depth": one.depth, "proved": one.is_proved })
    });
    let (position, positions, searches) = (board.variant().qualify(&board.fen()), book.positions(), book.searches());
    let json = json!({
        "position": position,
        "positions": positions,
        "searches": searches,
        "settings": book.settings(),
        "moves": Value::from_iter(listed),
    });
    let mut text = format!("Book       {}, from {searches} searches\n", counted(positions, "position"));
    text += &format!("Searches   {}\nPosition   {position}\n\n", printable(book.settings()));
    text += if rows.is_empty() { "The book has no moves here.\n" } else { "Move          Score  Positions\n" };
    for (one, below) in rows {
        text += &format!("{:<12}{:>+7.2}{below:>11}\n", name(one), f64::from(one.score) / 100.0);
    }
    (json, text)
}

fn export(options: &ExportOptions, files: &Files, output: Output) -> Result<(), Failure> {
    let format_of = |path: &Path| match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("pdn") => Ok(BookExport::to_pdn as fn(&BookExport) -> String),
        Some("html" | "htm") => Ok(BookExport::to_html as _),
        _ => Err(Failure::BadInput(format!("--out {} must end in .pdn or .html", path.display()))),
    };
    let path = &options.place.book;
    let formats = options.out.iter().map(|out| refuse_to_overwrite(path, out).and(format_of(out)));
    let formats = formats.collect::<Result<Vec<_>, _>>()?;
    let (book, board) = options.place.open(files)?;
    let title = format!("The book {}", path.file_name().unwrap_or_default().display());
    let export = BookExport::new(&book, title, &board, options.positions)?;
    options.out.iter().zip(formats).try_for_each(|(out, format)| write_file(out, format(&export).as_bytes()))?;
    let names = Vec::from_iter(options.out.iter().map(|out| out.display().to_string()));
    output.print(&json!({ "files": names }), &format!("Wrote {}.", names.join(", ")))
}
