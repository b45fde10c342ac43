//! The workers, the store and the latency control.

use axum::body::Body;
use axum::extract::State;
use plygrid_coordinator::Console;
use plygrid_proto::{Latency, Traffic};
use serde_json::{Value, json};

use crate::fields::{Choice, parse, read_object};
use crate::jobs::captioned;
use crate::reply::{Refusal, Reply, answer};
use crate::spec::LatencyRequest;

fn latency_json(latency: Latency) -> Value {
    let on = Traffic::all().into_iter().find(|(_, traffic)| *traffic == latency.on()).map(|(name, _)| name);
    json!({ "latency_us": latency.delay_us, "jitter_us": latency.jitter_us, "latency_on": on })
}

pub(crate) async fn show(State(console): State<Console>) -> Reply {
    let overview = console.overview().await?;
    let mut json = json!(overview);
    json["latency"] = latency_json(console.latency());
    json["jobs"] = Value::from_iter(console.running().iter().map(captioned));
    Ok(answer(&json))
}

pub(crate) async fn set_latency(State(console): State<Console>, body: Body) -> Reply {
    let latency = parse::<LatencyRequest>(read_object(body).await?)?.latency()?;
    let latency = latency.ok_or_else(|| Refusal::of_field("latency", "a latency is needed, such as 100us or 0"))?;
    console.set_latency(latency).await?;
    Ok(answer(&latency_json(latency)))
}
