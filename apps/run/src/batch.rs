//! A batch, whose results are rows that come in order and as soon as they can.

pub mod resume;

use std::path::Path;

use plygrid_proto::{Job, JobSpec, JobState};
use serde_json::{Value, json};

use crate::describe::job_json;
use crate::journal::{IndexedJournal, Vintage};
use crate::positions::PositionFile;
use crate::{Event, Files, Observer, RunError, Session, report_of};
use resume::Entry;

/// A job's result.
#[derive(Default)]
pub struct Row {
    /// In the batch, from 0.
    pub place: usize,
    /// In the file, from 1.
    pub line: usize,
    /// The job's position.
    pub input: String,
    /// The result as JSON.
    pub result: Value,
    /// The same in a few words.
    pub text: String,
    /// Why the job was not done.
    pub fault: Option<String>,
}

enum Source {
    File(Box<PositionFile>),
    List(Vec<JobSpec>),
}

impl Source {
    fn lines(&mut self, vintage: Vintage) -> impl Iterator<Item = Result<(usize, JobSpec), RunError>> {
        let lines: Box<dyn Iterator<Item = Result<_, _>>> = match self {
            Source::File(file) => Box::new(file.specs()),
            Source::List(specs) => Box::new((1..).zip(specs.iter().cloned()).map(Ok)),
        };
        lines.map(move |read| read.map(|(line, spec)| (line, vintage.apply(spec))))
    }
}

/// Jobs that have all been checked.
pub struct Batch {
    source: Source,
    count: usize,
    journal: Option<IndexedJournal>,
    vintage: Vintage,
    needs_json: bool,
}

impl Batch {
    /// A job for each position of a file.
    pub fn of_file(path: &Path, template: &JobSpec, files: &Files) -> Result<Batch, RunError> {
        let file = PositionFile::open(path, template, files)?;
        Ok(Batch {
            count: file.count(),
            source: Source::File(file.into()),
            journal: None,
            vintage: Vintage::Latest,
            needs_json: true,
        })
    }

    /// These jobs.
    pub fn of(specs: Vec<JobSpec>, files: &Files) -> Result<Batch, RunError> {
        specs.iter().try_for_each(|spec| files.load(spec).map(drop))?;
        Ok(Batch::of_checked(specs))
    }

    /// The same for jobs that the caller has loaded.
    pub fn of_checked(specs: Vec<JobSpec>) -> Batch {
        Batch {
            count: specs.len(),
            source: Source::List(specs),
            journal: None,
            vintage: Vintage::Latest,
            needs_json: true,
        }
    }

    /// Keeps its results in a journal, and takes those that are there. `command` tells that from other journals.
    pub fn resuming(mut self, command: &str, journal: Option<&Path>, files: &Files) -> Result<Batch, RunError> {
        if let Some(path) = journal {
            self.vintage = Vintage::of(path);
            self.journal = Some(resume::open(path, command, self.count, self.specs(), files)?);
        }
        Ok(self)
    }

    /// Lets a search's [`Row::result`] be an empty object, since that takes longer to make than a tiny job to solve.
    pub fn for_text(self) -> Batch {
        Batch { needs_json: false, ..self }
    }

    /// The jobs. One that can no longer be read is left to fail the run.
    pub fn specs(&mut self) -> impl Iterator<Item = JobSpec> {
        self.source.lines(self.vintage).flatten().map(|(_, spec)| spec)
    }

    /// Runs searches, and gives `take` every row that has a result. It fails unless all were done.
    pub fn solve(
        self,
        session: &Session,
        observer: &dyn Observer,
        text: impl Fn(&Job) -> String,
        take: impl FnMut(Row) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let needs_json = self.needs_json || self.journal.is_some();
        self.run(session, observer, |job| (if needs_json { job_json(job) } else { json!({}) }, text(job)), take)
    }

    /// The same for calculations, whose results are their reports.
    pub fn calculate(
        self,
        session: &Session,
        observer: &dyn Observer,
        text: impl Fn(&Value) -> String,
        take: impl FnMut(Row) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let describe = |job: &Job| match report_of(job) {
            Ok(report) => (report.clone(), text(&report)),
            Err(cause) => (json!({ "error": cause.to_string() }), format!("error: {cause}")),
        };
        self.run(session, observer, describe, take)
    }

    fn run(
        self,
        session: &Session,
        observer: &dyn Observer,
        describe: impl Fn(&Job) -> (Value, String),
        mut take: impl FnMut(Row) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let Batch { mut source, count, journal, vintage, .. } = self;
        resume::announce(journal.as_ref(), count, observer);
        let item = |(place, (line, spec)): (usize, (usize, JobSpec))| {
            let row = Row { place, line, input: spec.position.clone(), ..Row::default() };
            match journal.as_ref().and_then(|journal| journal.get(place)) {
                Some(Entry { result, text, .. }) => (Row { result: result.into(), text, ..row }, None),
                None => (row, Some(spec)),
            }
        };
        let mut done = 0;
        let mut fault = None;
        let listen = |event: Event<Row>| match event {
            Event::Ended(row, job) => {
                (row.result, row.text) = describe(&job);
                row.fault = match job.state() {
                    JobState::Done => {
                        return journal
                            .iter()
                            .try_for_each(|journal| resume::put(journal, row.place, &row.result, &row.text));
                    }
                    JobState::Failed => Some(format!("{} has no result: {}", job.position, job.error)),
                    _ => Some("interrupted".into()),
                };
                Ok(())
            }
            Event::Due(row) if !row.result.is_null() => {
                done += usize::from(row.fault.is_none());
                fault = fault.take().or(row.fault.clone());
                take(row)
            }
            _ => Ok(()),
        };
        let mut unread = Ok(());
        let lines = source.lines(vintage).map_while(|read| read.map_err(|error| unread = Err(error)).ok());
        session.run(lines.enumerate().map(item), observer, listen).and(unread)?;
        if done == count {
            return Ok(());
        }
        let advice = if journal.is_some() { "; run the same command to resume" } else { "" };
        let cause = fault.unwrap_or("interrupted".into());
        Err(RunError::Failed(format!("only {done} of {count} jobs were done: {cause}{advice}")))
    }
}
