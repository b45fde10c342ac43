//! Reading a request field by field, so that every error can name one.

use std::ops::RangeInclusive;

use axum::body::Body;
use axum::http::StatusCode;
use futures_util::StreamExt;
use plygrid_proto::{Latency, MAX_LATENCY, MAX_REQUEST_BYTES, StoreMode, Traffic};
use serde_json::{Map, Value};

use crate::reply::Refusal;

const MAX_LIST: usize = 8;

pub(crate) const TRAFFIC: &[(&str, Traffic)] =
    &[("both", Traffic::Both), ("store", Traffic::Store), ("tasks", Traffic::Tasks)];
pub(crate) const STORES: &[(&str, StoreMode)] =
    &[("replicated", StoreMode::Replicated), ("blocking", StoreMode::Blocking), ("off", StoreMode::Off)];

pub(crate) async fn read_body(body: Body, limit: usize) -> Result<Vec<u8>, Refusal> {
    let mut chunks = body.into_data_stream();
    let mut bytes = Vec::new();
    while let Some(chunk) = chunks.next().await {
        bytes.extend(chunk.map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error))?);
        if bytes.len() > limit {
            let cause = format!("the body is larger than the limit of {} MiB", limit >> 20);
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause));
        }
    }
    Ok(bytes)
}

/// The fields that have not been read yet. Null and empty text count as absent.
pub(crate) struct Fields(Map<String, Value>);

impl std::fmt::Display for Fields {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        Value::Object(self.0.clone()).fmt(formatter)
    }
}

impl Fields {
    pub(crate) async fn of_body(body: Body) -> Result<Fields, Refusal> {
        let bytes = read_body(body, MAX_REQUEST_BYTES).await?;
        let fields = serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes));
        let bad = |error| Refusal::new(StatusCode::BAD_REQUEST, format!("the body is not a JSON object: {error}"));
        fields.map(Fields).map_err(bad)
    }

    pub(crate) fn of_query(query: Option<&str>) -> Fields {
        let pairs = query.unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
        Fields(pairs.map(|(name, value)| (name.into(), value.into())).collect())
    }

    pub(crate) fn take<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<Option<T>, Refusal> {
        let value = self.0.remove(name).filter(|value| !value.is_null() && value.as_str() != Some(""));
        value.map(|value| read(&value).map_err(|cause| Refusal::of_field(name, cause))).transpose()
    }

    pub(crate) fn text(&mut self, name: &str) -> Result<String, Refusal> {
        let read = |value: &Value| value.as_str().map(str::to_owned).ok_or_else(|| "expected text".into());
        Ok(self.take(name, read)?.unwrap_or_default())
    }

    pub(crate) fn switch(&mut self, name: &str) -> Result<bool, Refusal> {
        Ok(self.take(name, |value| value.as_bool().ok_or_else(|| "expected true or false".into()))?.unwrap_or(false))
    }

    /// An array, or text with commas.
    pub(crate) fn list<T>(
        &mut self,
        name: &str,
        read: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<Option<Vec<T>>, Refusal> {
        self.take(name, |value| {
            let items = match value {
                Value::Array(items) => items.clone(),
                Value::String(text) => text.split(',').map(Value::from).collect(),
                one => vec![one.clone()],
            };
            if !(1..=MAX_LIST).contains(&items.len()) {
                return Err(format!("expected 1 to {MAX_LIST} values"));
            }
            items.iter().map(read).collect()
        })
    }

    /// `latency`, `jitter` and `latency_on`.
    pub(crate) fn latency(&mut self) -> Result<Option<Latency>, Refusal> {
        let (delay_us, jitter_us) = (self.take("latency", delay)?, self.take("jitter", delay)?.unwrap_or(0));
        let on = self.take("latency_on", choice(TRAFFIC))?.unwrap_or_default().into();
        let latency = Latency { delay_us: delay_us.unwrap_or(0), jitter_us, on };
        latency.check().map_err(|cause| Refusal::of_field("jitter", cause))?;
        Ok(delay_us.map(|_| latency))
    }

    pub(crate) fn scheduler(&mut self) -> Result<&'static str, Refusal> {
        Ok(self.take("scheduler", scheduler)?.unwrap_or("adaptive"))
    }

    /// Refuses any field that is left, since a misspelt limit would otherwise mean no limit.
    pub(crate) fn finish(self) -> Result<(), Refusal> {
        self.0.keys().next().map_or(Ok(()), |name| Err(Refusal::of_field(name, "there is no such field")))
    }
}

/// A whole number, bare or as text.
pub(crate) fn number(range: RangeInclusive<u64>) -> impl Fn(&Value) -> Result<u64, String> {
    move |value| {
        let number = value.as_u64().or_else(|| value.as_str()?.trim().parse().ok());
        let expected = || format!("expected a whole number from {} to {}", range.start(), range.end());
        number.filter(|number| range.contains(number)).ok_or_else(expected)
    }
}

pub(crate) fn choice<T: Copy>(choices: &[(&str, T)]) -> impl Fn(&Value) -> Result<T, String> {
    move |value| {
        let given = value.as_str().unwrap_or_default().trim();
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(given)).map(|&(_, chosen)| chosen);
        chosen.ok_or_else(|| format!("choose from {}", Vec::from_iter(choices.iter().map(|one| one.0)).join(", ")))
    }
}

pub(crate) fn scheduler(value: &Value) -> Result<&'static str, String> {
    choice(&Vec::from_iter(plygrid_run::scheduler_names().into_iter().map(|name| (name, name))))(value)
}

/// In microseconds.
pub(crate) fn duration(value: &Value) -> Result<u64, String> {
    let text = value.as_str().unwrap_or_default().trim().replace(['µ', 'μ'], "u");
    let micros = humantime::parse_duration(&text).ok().and_then(|duration| duration.as_micros().try_into().ok());
    micros.ok_or_else(|| "expected a duration with its unit, such as 100us, 1.5ms or 5s".into())
}

pub(crate) fn delay(value: &Value) -> Result<u64, String> {
    let micros = duration(value)?;
    if u128::from(micros) > MAX_LATENCY.as_micros() { Err(format!("the limit is {MAX_LATENCY:?}")) } else { Ok(micros) }
}
