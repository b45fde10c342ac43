//! `plygrid job`

use clap::{Args, Subcommand};
use plygrid_proto::Job;
use plygrid_run::describe::summary;
use plygrid_run::{Observer, block_on};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options::ClusterOptions;
use crate::output::{Output, printable};
use crate::progress::Progress;
use crate::report::{full_position, job_json, print_job, state_name, verdict};

#[derive(Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Subcommand)]
enum Action {
    /// List the newest jobs
    List {
        /// How many
        #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
        limit: u32,
    },
    /// Show a job as it stands
    Show(Id),
    /// Wait for a job, and print what `solve` would have; an interrupt leaves it running
    Wait(Id),
    /// End a job, which keeps its last finished depth
    Cancel(Id),
}

#[derive(Args)]
struct Id {
    /// The job's id, as `solve --detach` and `job list` print it
    id: String,
}

pub(crate) fn run(options: Options, output: Output) -> Result<(), Failure> {
    block_on(async {
        let client = options.cluster.client()?;
        let job = match options.action {
            Action::List { limit } => return print_list(&client.list(limit).await?, output),
            Action::Show(Id { id }) => client.get(&id).await?,
            Action::Cancel(Id { id }) => client.cancel(&id).await?,
            Action::Wait(Id { id }) => {
                let progress = Progress::of(1);
                let follow = |state: Option<&Job>| match state {
                    Some(job) => progress.follow(job),
                    None => progress.show("the coordinator is gone; waiting for it to return"),
                };
                client.wait(&id, follow).await?
            }
        };
        print_job(&job, output)
    })
}

fn print_list(jobs: &[Job], output: Output) -> Result<(), Failure> {
    let row = |job: &Job| {
        let value = job
            .evaluation
            .as_ref()
            .map(|found| if job.progress.is_some() { summary(found, job) } else { verdict(found) })
            .unwrap_or_default();
        let name = job.name().map(|name| format!("{name}: ")).unwrap_or_default();
        printable(&format!("{:>6}  {:<9}  {value:<28}  {name}{}", job.id, state_name(job), full_position(job))) + "\n"
    };
    let text = if jobs.is_empty() { "no jobs".into() } else { jobs.iter().map(row).collect::<String>() };
    output.print(&json!({ "jobs": Value::from_iter(jobs.iter().map(job_json)) }), &text)
}
