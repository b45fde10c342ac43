//! The load benchmark: many small jobs from 20 clients on a running cluster, each checked against the sequential value.
//!
//! `cargo run --release --example load -- URL JOBS`

use std::collections::VecDeque;
use std::error::Error;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use plygrid_lab::positions;
use plygrid_proto::{Client, ClientError, Credentials, JobSpec};
use plygrid_run::solve_sequentially;
use plygrid_search::Table;
use tokio::task::JoinSet;

const CLIENTS: usize = 20;
/// Each client's unfinished jobs. Together they fill half of the coordinator's queue.
const WINDOW: usize = 250;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [url, jobs]: [String; 2] =
        Vec::from_iter(std::env::args().skip(1)).try_into().map_err(|_| "usage: load URL JOBS")?;
    let template = JobSpec {
        position: "draughts:start".into(),
        eval: "placement".into(),
        depth: Some(8),
        exact: true,
        ..JobSpec::default()
    };
    let (table, mut cases) = (Arc::new(Table::new(16 << 20)?), Vec::new());
    for position in positions::random(30, 1, &template)? {
        let spec = JobSpec { position, ..template.clone() };
        let expected = solve_sequentially(&spec, table.clone(), |_| ControlFlow::Continue(()))?.evaluation;
        cases.push((spec, expected.map(|found| found.score)));
    }

    let (jobs, started, mut clients) = (jobs.parse::<usize>()?, Instant::now(), JoinSet::new());
    for first in 0..CLIENTS {
        let (client, cases) = (Client::dial(&url, &Credentials::default())?, cases.clone());
        clients.spawn(async move {
            let (mut numbers, mut submitted, mut right) = ((first..jobs).step_by(CLIENTS), VecDeque::new(), 0);
            loop {
                for number in numbers.by_ref().take(WINDOW - submitted.len()) {
                    // The salt makes every job a cold search.
                    let (spec, expected) = &cases[number % cases.len()];
                    let spec = JobSpec { salt: (jobs + number) as u64, ..spec.clone() };
                    submitted.push_back((client.submit(spec).await?.id, *expected));
                }
                let Some((id, expected)) = submitted.pop_front() else { break };
                right += usize::from(client.wait(&id, |_| ()).await?.evaluation.map(|found| found.score) == expected);
            }
            Ok::<_, ClientError>(right)
        });
    }
    let right: usize = clients.join_all().await.into_iter().sum::<Result<_, _>>()?;
    println!("{right} of {jobs} jobs right in {:.2} s", started.elapsed().as_secs_f64());
    if right == jobs { Ok(()) } else { Err("some jobs were wrong".into()) }
}
