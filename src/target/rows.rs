//! A batch whose results are rows, which come in order and as soon as they can.

mod resume;

use std::path::Path;

use plygrid_jobs::Load;
use plygrid_proto::{Job, JobSpec, JobState};
use plygrid_run::batch::Event;
use plygrid_run::positions::PositionFile;
use serde_json::{Value, json};

use super::{LocalStore, TargetOptions, report_of};
use crate::failure::Failure;
use crate::output::{Output, print_if_read, print_text};
use crate::process::interruptibly;
use crate::progress::Progress;
use resume::Finished;
pub(crate) use resume::ResumeOption;

/// A job's result.
#[derive(Default)]
pub(crate) struct Row {
    /// In the batch, from 0.
    pub(crate) place: usize,
    /// In the file, from 1.
    pub(crate) line: usize,
    pub(crate) input: String,
    /// Null until the job has ended.
    pub(crate) result: Value,
    pub(crate) text: String,
    /// Why the job was not done.
    fault: Option<String>,
}

enum Source {
    File(Box<PositionFile>),
    List(Vec<JobSpec>),
}

impl Source {
    fn lines(&mut self) -> Box<dyn Iterator<Item = Result<(usize, JobSpec), Failure>> + '_> {
        match self {
            Source::File(file) => Box::new(file.specs()),
            Source::List(specs) => Box::new((1..).zip(specs.iter().cloned()).map(Ok)),
        }
    }
}

pub(crate) struct Batch {
    source: Source,
    count: usize,
    finished: Option<Finished>,
}

impl Batch {
    /// A job for each position of a file. `command` tells this batch's journal from others'.
    pub(crate) fn of_file(
        command: &str,
        path: &Path,
        template: &JobSpec,
        resume: &ResumeOption,
    ) -> Result<Batch, Failure> {
        Batch::open(command, Source::File(PositionFile::open(path, template)?.into()), resume)
    }

    pub(crate) fn of(command: &str, specs: Vec<JobSpec>, resume: &ResumeOption) -> Result<Batch, Failure> {
        specs.iter().try_for_each(|spec| spec.load().map(drop)).map_err(Failure::BadInput)?;
        Batch::open(command, Source::List(specs), resume)
    }

    fn open(command: &str, source: Source, resume: &ResumeOption) -> Result<Batch, Failure> {
        let count = match &source {
            Source::File(file) => file.count(),
            Source::List(specs) => specs.len(),
        };
        let mut batch = Batch { source, count, finished: None };
        let finished = resume.resume.as_ref().map(|path| Finished::open(path, command, count, batch.specs()));
        Ok(Batch { finished: finished.transpose()?, ..batch })
    }

    /// The jobs. One that can no longer be read is left to fail the run.
    pub(crate) fn specs(&mut self) -> impl Iterator<Item = JobSpec> {
        self.source.lines().flatten().map(|(_, spec)| spec)
    }

    /// Runs the jobs that the journal lacks, as `equip` makes them, and gives `take` every row that has a result and a
    /// text from `describe`. It fails unless all were done.
    pub(crate) fn run(
        self,
        target: &TargetOptions,
        store: LocalStore,
        equip: &(dyn Fn(JobSpec) -> JobSpec + Sync),
        describe: &(dyn Fn(&Job) -> (Value, String) + Sync),
        mut take: impl FnMut(Row) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        let Batch { mut source, count, finished } = self;
        let (progress, mut done, mut fault, mut unread) = (Progress::of(count), 0, None, Ok(()));
        let item = |(place, (line, spec)): (usize, (usize, JobSpec))| {
            let row = Row { place, line, input: spec.position.clone(), ..Row::default() };
            let Some((result, text)) = finished.as_ref().and_then(|finished| finished.get(place)) else {
                return (row, Some(equip(spec)));
            };
            progress.count_job();
            (Row { result, text, ..row }, None)
        };
        let listen = |event: Event<Row>| match event {
            Event::Ended(row, job) => {
                (row.result, row.text) = describe(&job);
                row.fault = match job.state() {
                    JobState::Done => return finished.iter().try_for_each(|finished| finished.add(row)),
                    JobState::Failed => Some(format!("{} has no result: {}", job.position, job.error)),
                    _ => Some("interrupted".into()),
                };
                Ok(())
            }
            Event::Due(row) if !row.result.is_null() => {
                done += usize::from(row.fault.is_none());
                fault = fault.take().or(row.fault.clone());
                progress.aside(|| take(row))
            }
            _ => Ok(()),
        };
        interruptibly(|interrupt| {
            let lines = source.lines().map_while(|read| read.map_err(|error| unread = Err(error)).ok());
            target.stream(lines.enumerate().map(item), store, false, &progress, interrupt, listen)
        })??;
        unread?;
        if done == count {
            return Ok(());
        }
        let advice = if finished.is_some() { "; run the same command to resume" } else { "" };
        let cause = fault.unwrap_or("interrupted".into());
        Err(Failure::Failed(format!("only {done} of {count} jobs were done: {cause}{advice}")))
    }

    /// The same for calculations, whose results are their reports.
    pub(crate) fn calculate(
        self,
        target: &TargetOptions,
        text: impl Fn(&Value) -> String + Sync,
        take: impl FnMut(Row) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        let describe = |job: &Job| match report_of(job) {
            Ok(report) => (report.clone(), text(&report)),
            Err(cause) => (json!({ "error": cause }), format!("error: {cause}")),
        };
        self.run(target, LocalStore::for_calculations(), &|spec| spec, &describe, take)
    }

    /// Prints calculations, as tab-separated rows under a header.
    pub(crate) fn print_reports(
        self,
        target: &TargetOptions,
        header: &str,
        text: impl Fn(&Value) -> String + Sync,
        output: Output,
    ) -> Result<(), Failure> {
        print_rows(&format!("{header}\n"), output, |print| {
            self.calculate(target, text, |mut row| {
                row.result["input"] = json!(row.input);
                print(&row.result, &format!("{}\t{}", row.input, row.text))
            })
        })
    }
}

/// Prints a row, given as JSON and as text.
type Print<'a> = &'a mut (dyn FnMut(&Value, &str) -> Result<(), Failure> + Send);

/// Prints the rows of `run` as they come. The JSON is one object, even if the run fails after its first row.
pub(crate) fn print_rows(
    header: &str,
    output: Output,
    run: impl FnOnce(Print) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (mut has_begun, mut is_read) = (false, true);
    let ran = run(&mut |json, text| {
        let line = match (output.json, has_begun) {
            (true, false) => format!("{{\"results\":[{json}"),
            (true, true) => format!(",{json}"),
            (false, false) => format!("{header}{text}"),
            (false, true) => text.into(),
        };
        (has_begun, is_read) = (true, print_if_read(&line)?);
        if is_read { Ok(()) } else { Err(Failure::failed("nobody reads the output")) }
    });
    if has_begun && output.json {
        print_text("]}")?;
    }
    if is_read { ran } else { Ok(()) }
}
