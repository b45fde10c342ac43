//! Learning weights: each generation plays games against itself, and the next is fitted to them.

mod folder;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use plygrid_draughts::{Learned, Sample, SmallBoard, Structure, Variant, Weights};
use plygrid_game::Key;
use plygrid_memory::Claim;
use plygrid_proto::{JobSpec, SelfPlayRequest, job_spec};
use plygrid_run::{Event, Observer, RunError, Session, report_of};
use plygrid_training::Lessons;

pub use folder::Summary;
use folder::{Batch, Folder};

/// Some seconds' work for a worker.
const BATCH_GAMES: u64 = 250;
/// A fit uses the games of this many generations, the latest included.
const REMEMBERED: usize = 3;

/// A training run. Work that its folder has is not done again.
pub struct Training {
    folder: Folder,
    variant: Variant,
    seed: u64,
    /// The name of the weights that play the next generation, or empty for the structure evaluation.
    player: String,
    /// The batches of each generation so far.
    generations: Vec<Vec<Batch>>,
}

impl Training {
    /// The weights named `player`, if any, play the first generation, and `seed` chooses the openings.
    pub fn open(folder: &Path, variant: Variant, seed: u64, player: String) -> Result<Training, RunError> {
        Ok(Training { folder: Folder::open(folder)?, variant, seed, player, generations: Vec::new() })
    }

    /// The file of the last generation's weights.
    pub fn weights_path(&self) -> PathBuf {
        self.folder.weights_path(self.generations.len())
    }

    /// Plays a generation's games, with so many nodes a move, and fits its weights.
    pub fn add_generation(
        &mut self,
        games: u64,
        nodes: u64,
        session: &Session,
        observer: &dyn Observer,
    ) -> Result<Summary, RunError> {
        let generation = self.generations.len() + 1;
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
        self.generations.push(own);
        let batches = self.generations[generation.saturating_sub(REMEMBERED)..].concat();
        let summary = match self.folder.summary(generation, &batches)? {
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

    fn fit(&self, batches: Vec<Batch>, session: &Session, observer: &dyn Observer) -> Result<Summary, RunError> {
        observer.show("reading the games");
        let mut lessons = Lessons::of(self.variant);
        let mut claim = Claim::default();
        for batch in &batches {
            self.folder.read_games(batch, &mut lessons)?;
            // The games that are held out take the last quarter, with some to spare.
            claim.cover(lessons.positions() * size_of::<Sample>() * 5 / 4).map_err(RunError::failed)?;
        }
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
        self.folder.save_fit(self.generations.len(), &weights, &summary).map(|()| summary)
    }
}

fn unfinished(cause: RunError) -> RunError {
    RunError::Failed(format!("{cause}; the same command goes on from here"))
}
