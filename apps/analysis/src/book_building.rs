//! Building a book, with a job for each leaf.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::{Duration, Instant};

use plygrid_draughts::Position;
use plygrid_game::Game as _;
use plygrid_memory::Claim;
use plygrid_pdn::Item;
use plygrid_play::Board;
use plygrid_play::book::{Book, Growth, Interest};
use plygrid_proto::{JobSpec, JobState};
use plygrid_run::journal::Journal;
use plygrid_run::{Event, Files, Observer, RunError, Session, write_file};
use plygrid_svg::printable;

use crate::analysis::positions_of;
use crate::{GameFile, plan};

/// A thread finds its next job waiting. Any more would be chosen on older scores for nothing.
const JOBS_PER_THREAD: usize = 2;
/// The file is replaced this often, or more seldom if that would take over a part of the time.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
const SAVING_PART: u32 = 100;

/// What to build.
pub struct BookBuild<'a> {
    /// The file, which is extended if it is there.
    pub path: &'a Path,
    /// The first position.
    pub start: Board,
    /// How each leaf is searched.
    pub search: JobSpec,
    /// The most memory for each search's table.
    pub table_bytes: u64,
    /// Which lines matter.
    pub interest: Interest,
    /// How many positions to have expanded.
    pub positions: usize,
    /// Those that come first, once for each game that reached them.
    pub seeds: Vec<Position>,
}

impl BookBuild<'_> {
    /// Takes the first so many plies of a collection's games as seeds. Returns how many games were of its variant.
    pub fn seed(
        &mut self,
        collection: &Path,
        plies: usize,
        files: &Files,
        warn: impl Fn(&str),
    ) -> Result<usize, RunError> {
        let (variant, mut count, mut claim) = (self.start.variant(), 0, Claim::default());
        GameFile::open(collection, Some(variant), files.encoding, Default::default(), |game| {
            game.error.iter().for_each(|fault| warn(fault));
            if game.variant == Some(variant) {
                let play = |(_, item, before): (_, &Item, Position)| match *item {
                    Item::Move(played) => Some(game.rules().play(&before, played)),
                    _ => None,
                };
                self.seeds.extend(game.main_line().filter_map(play).take(plies));
                count += 1;
            }
            claim.cover(plygrid_memory::DOUBLING * size_of_val(&self.seeds[..])).map_err(RunError::failed)
        })?;
        Ok(count)
    }

    fn open(&self, files: &Files) -> Result<Book, RunError> {
        let (position, _) = self.start.for_job();
        let identity = files.load(&JobSpec { position, moves: String::new(), ..self.search.clone() })?.identity();
        let settings = plan::settings(&self.search, [identity]);
        if self.path.metadata().map_or(true, |metadata| metadata.is_file() && metadata.len() == 0) {
            return Ok(Book::new(&self.start, settings));
        }
        let book = files.read_book(self.path)?;
        let name = |board: &Board| board.variant().qualify(&board.fen());
        let cause = if name(book.start()) != name(&self.start) {
            format!("was built from another position, {}", name(book.start()))
        } else if book.settings() != settings {
            format!("was built with other settings ({}) than these ({settings})", printable(book.settings()))
        } else {
            return Ok(book);
        };
        Err(RunError::BadInput(format!("the book {} {cause}; name another file", self.path.display())))
    }

    /// Builds until the book is large enough or has no open leaf. The file has all that was found, even after an error.
    pub fn run(self, session: &Session, observer: &dyn Observer) -> Result<Growth, RunError> {
        let in_use = format!("another build is using {}", self.path.display());
        let lock = Journal::open(&self.path.with_added_extension("lock"), &in_use)?;
        let built = self.open(session.files()).and_then(|book| {
            let growth = Growth::new(book, self.interest, self.positions, self.seeds.iter().copied());
            let growth = RefCell::new(growth.map_err(|cause| plygrid_run::text::cannot_read(self.path, cause))?);
            let grown = self.grow(&growth, session, observer);
            self.save(&growth).and(grown).map(|()| growth.into_inner())
        });
        lock.remove();
        built
    }

    fn save(&self, growth: &RefCell<Growth>) -> Result<(), RunError> {
        write_file(self.path, &growth.borrow_mut().book().to_bytes())
    }

    fn grow(&self, growth: &RefCell<Growth>, session: &Session, observer: &dyn Observer) -> Result<(), RunError> {
        let (running, mut claim, mut next_save) = (Cell::new(0), Claim::lasting(), Instant::now());
        let most_running = JOBS_PER_THREAD * session.threads()?;
        let next_job = || {
            let has_room = running.get() < most_running;
            let (leaf, position) = has_room.then(|| growth.borrow_mut().next_search())??;
            running.update(|count| count + 1);
            let search = JobSpec { position, moves: String::new(), ..self.search.clone() };
            Some((leaf, Some(plan::as_analysis(search, String::new(), self.table_bytes))))
        };
        session.run(std::iter::from_fn(next_job), &(), |event| {
            let Event::Ended(leaf, job) = event else { return Ok(()) };
            running.update(|count| count - 1);
            match (job.state(), positions_of(&job).as_deref()) {
                (JobState::Done, Some([found])) => growth.borrow_mut().record(*leaf, found),
                (JobState::Cancelled, _) if session.interrupt().is_raised() => return Ok(()),
                (JobState::Cancelled, _) => return Err(RunError::Failed(format!("someone cancelled job {}", job.id))),
                _ => return Err(RunError::Failed(format!("job {} failed: {}", job.id, job.error))),
            }
            observer.show(&format!("{} of {} positions", growth.borrow().positions(), self.positions));
            let now = Instant::now();
            if now >= next_save {
                self.save(growth)?;
                next_save = now + SAVE_INTERVAL.max(SAVING_PART * now.elapsed());
            }
            claim.cover(growth.borrow().bytes()).map_err(RunError::failed)
        })
    }
}
