//! Learning weights: each generation plays games against itself, and the next is fitted to them.

mod folder;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use plygrid_draughts::{Learned, Sample, SmallBoard, Structure, Variant, Weights};
use plygrid_game::Key;
use plygrid_memory::Claim;
use plygrid_proto::{JobSpec, SelfPlayRequest, job_spec};
use plygrid_run::{Event, Observer, RunError, Session, report_of};
use plygrid_tables::{QUICK_PIECES, Slice, Tables};
use plygrid_training::Lessons;

pub use folder::Summary;
use folder::{Batch, Folder};

/// Some seconds' work for a worker.
const BATCH_GAMES: u64 = 250;
/// Building endgame tables stores nothing in a transposition table.
const UNUSED_TABLE_BYTES: u64 = 1 << 20;

/// A training run. Work that its folder has is not done again.
pub struct Training {
    folder: Folder,
    variant: Variant,
    seed: u64,
    /// The name of the weights that play the next generation, or empty for the structure evaluation.
    player: String,
    generations: usize,
    /// Those of all generations so far, in order.
    batches: Vec<Batch>,
}

impl Training {
    /// The weights named `player`, if any, play the first generation, and `seed` chooses the openings.
    pub fn open(folder: &Path, variant: Variant, seed: u64, player: String) -> Result<Training, RunError> {
        Ok(Training { folder: Folder::open(folder)?, variant, seed, player, generations: 0, batches: Vec::new() })
    }

    /// The file of the last generation's weights.
    pub fn weights_path(&self) -> PathBuf {
        self.folder.weights_path(self.generations)
    }

    /// Plays a generation's games, with so many nodes a move, and fits its weights.
    pub fn add_generation(
        &mut self,
        games: u64,
        nodes: u64,
        session: &Session,
        observer: &dyn Observer,
    ) -> Result<Summary, RunError> {
        let generation = self.generations + 1;
        let batch = |number: u64| Batch {
            generation,
            number,
            seed: Key::of_pair(self.seed, (generation as u64) << 32 | number).low,
            games: (games - number * BATCH_GAMES).min(BATCH_GAMES) as u32,
            nodes,
            player: self.player.clone(),
            game: match self.variant {
                Variant::International => String::new(),
                other => format!("draughts/{}", other.name()),
            },
        };
        let own = Vec::from_iter((0..games.div_ceil(BATCH_GAMES)).map(batch));
        self.play(&own, session, observer)?;
        self.generations = generation;
        self.batches.extend_from_slice(&own);
        // Older games, up to as many as the new ones, keep what the latest player no longer meets.
        let batches = self.batches[self.batches.len().saturating_sub(2 * own.len())..].to_vec();
        let summary = match self.folder.summary(generation, &own)? {
            Some(summary) => summary,
            None => self.fit(batches, session, observer)?,
        };
        self.player = session.files().read_weights(&self.weights_path())?;
        Ok(summary)
    }

    /// Plays the batches that the folder lacks.
    fn play(&self, batches: &[Batch], session: &Session, observer: &dyn Observer) -> Result<(), RunError> {
        let spec = |&Batch { seed, games, nodes, ref player, ref game, .. }: &Batch| JobSpec {
            position: game.clone(),
            eval: if player.is_empty() { "structure" } else { "learned" }.into(),
            weights: player.clone(),
            calculation: Some(job_spec::Calculation::SelfPlay(SelfPlayRequest { seed, games, nodes })),
            ..JobSpec::default()
        };
        let missing = || batches.iter().filter(|batch| !self.folder.has(batch));
        observer.expect(missing().count());
        session.run(missing().map(|batch| (batch, Some(spec(batch)))), observer, |event| match event {
            Event::Ended(batch, job) => self.folder.save_games(batch, report_of(&job).map_err(unfinished)?),
            _ => Ok(()),
        })?;
        if missing().count() == 0 { Ok(()) } else { Err(unfinished(RunError::Interrupted)) }
    }

    /// The endgame tables that label endings. They are built in this process, since the fit reads them here.
    fn tables(&self, session: &Session, observer: &dyn Observer) -> Result<Tables, RunError> {
        let here = Session::sequential(UNUSED_TABLE_BYTES, session.files(), session.interrupt())?;
        let roots = Slice::tables_of(self.variant, QUICK_PIECES).into_iter().collect();
        here.build_tables_for(&roots, QUICK_PIECES, observer).map_err(unfinished)?;
        Ok(Tables::shared(&session.files().shelf(), QUICK_PIECES))
    }

    fn fit(&self, batches: Vec<Batch>, session: &Session, observer: &dyn Observer) -> Result<Summary, RunError> {
        let mut lessons = Lessons::of(self.variant, self.tables(session, observer)?);
        observer.show("reading the games");
        let mut claim = Claim::default();
        for batch in &batches {
            self.folder.read_games(batch, &mut lessons)?;
            // The games that are held out take the last quarter, with some to spare.
            claim.cover(lessons.positions() * size_of::<Sample>() * 5 / 4).map_err(RunError::failed)?;
        }
        lessons.tables().fault().map_or(Ok(()), |fault| Err(RunError::failed(fault)))?;
        let weights = lessons.fit(self.seed, |done, passes| {
            observer.show(&format!("fitting the weights: pass {} of {passes}", done + 1));
            session.interrupt().flow()
        });
        let weights: Arc<Weights> = weights.ok_or_else(|| unfinished(RunError::Interrupted))?.into();
        let [loss, structure] = match self.variant {
            Variant::International => {
                [lessons.loss(&Learned::new(weights.clone())), lessons.loss(&Structure::default())]
            }
            small => [SmallBoard::learned(small, weights.clone()), SmallBoard::structure(small)]
                .map(|each| lessons.loss(&each)),
        };
        let summary = Summary { positions: lessons.positions(), loss, structure_loss: structure.held_out, batches };
        self.folder.save_fit(self.generations, &weights, &summary).map(|()| summary)
    }
}

fn unfinished(cause: RunError) -> RunError {
    RunError::Failed(format!("{cause}; the same command goes on from here"))
}
