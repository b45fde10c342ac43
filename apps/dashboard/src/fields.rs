//! Reading a request, so that every error names its field, and the kinds of value that fields have.

use axum::body::Body;
use axum::http::StatusCode;
use futures_util::StreamExt;
use plygrid_proto::{MAX_LATENCY, MAX_REQUEST_BYTES, Player, StoreMode, Traffic};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::reply::Refusal;

const MAX_LIST: usize = 8;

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

pub(crate) async fn read_object(body: Body) -> Result<Map<String, Value>, Refusal> {
    let bytes = read_body(body, MAX_REQUEST_BYTES).await?;
    let object = serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes));
    object.map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, format!("the body is not a JSON object: {error}")))
}

/// Null and empty text count as absent. `T` must deny unknown fields, or a misspelt limit would mean no limit.
pub(crate) fn parse<T: DeserializeOwned>(mut fields: Map<String, Value>) -> Result<T, Refusal> {
    fields.retain(|_, value| !value.is_null() && value != "");
    serde_path_to_error::deserialize(fields)
        .map_err(|error| Refusal::of_field(&error.path().to_string(), error.inner()))
}

#[derive(Debug, thiserror::Error)]
#[error("expected {0}")]
pub(crate) struct Expected(String);

/// A whole number, bare or as text.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Number<const LEAST: u64, const MOST: u64>(pub(crate) u64);

impl<const LEAST: u64, const MOST: u64> TryFrom<Value> for Number<LEAST, MOST> {
    type Error = Expected;

    fn try_from(value: Value) -> Result<Self, Expected> {
        match value.as_u64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(number) if (LEAST..=MOST).contains(&number) => Ok(Number(number)),
            _ => Err(Expected(format!("a whole number from {LEAST} to {MOST}"))),
        }
    }
}

/// A duration with its unit, in microseconds.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Micros<const MOST: u64 = { u64::MAX }>(pub(crate) u64);

pub(crate) type Delay = Micros<{ MAX_LATENCY.as_micros() as u64 }>;

impl<const MOST: u64> TryFrom<Value> for Micros<MOST> {
    type Error = Expected;

    fn try_from(value: Value) -> Result<Self, Expected> {
        let text = value.as_str().unwrap_or_default().trim().replace(['µ', 'μ'], "u");
        match humantime::parse_duration(&text).map(|duration| duration.as_micros()) {
            Ok(micros) if micros <= MOST.into() => Ok(Micros(micros as u64)),
            Ok(_) => Err(Expected(format!("at most {}s", MOST / 1_000_000))),
            Err(_) => Err(Expected("a duration with its unit, such as 100us, 1.5ms or 5s".into())),
        }
    }
}

/// An array, or text with commas.
#[derive(Deserialize)]
#[serde(try_from = "Value", bound = "T: TryFrom<Value, Error = Expected>")]
pub(crate) struct List<T>(Vec<T>);

impl<T> List<T> {
    pub(crate) fn map_or<U: Clone>(list: Option<List<T>>, default: &[U], convert: fn(T) -> U) -> Vec<U> {
        list.map_or_else(|| default.to_vec(), |list| list.0.into_iter().map(convert).collect())
    }
}

impl<T: TryFrom<Value, Error = Expected>> TryFrom<Value> for List<T> {
    type Error = Expected;

    fn try_from(value: Value) -> Result<Self, Expected> {
        let items = match value {
            Value::Array(items) => items,
            Value::String(text) => text.split(',').map(Value::from).collect(),
            one => vec![one],
        };
        if !(1..=MAX_LIST).contains(&items.len()) {
            return Err(Expected(format!("1 to {MAX_LIST} values")));
        }
        items.into_iter().map(T::try_from).collect::<Result<_, _>>().map(List)
    }
}

/// One of a few values, by its name in any case.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Value", bound = "T: Choice")]
pub(crate) struct Named<T>(pub(crate) T);

pub(crate) trait Choice: Sized {
    fn all() -> Vec<(&'static str, Self)>;
}

impl<T: Choice> TryFrom<Value> for Named<T> {
    type Error = Expected;

    fn try_from(value: Value) -> Result<Self, Expected> {
        choose(T::all(), value.as_str().unwrap_or_default()).map(Named)
    }
}

pub(crate) fn choose<T>(choices: Vec<(&str, T)>, given: &str) -> Result<T, Expected> {
    let names = Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
    let chosen = choices.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(given.trim()));
    chosen.map(|(_, chosen)| chosen).ok_or_else(|| Expected(format!("one of {names}")))
}

impl Choice for Player {
    fn all() -> Vec<(&'static str, Player)> {
        vec![("left", Player::Left), ("right", Player::Right)]
    }
}

impl Choice for Traffic {
    fn all() -> Vec<(&'static str, Traffic)> {
        vec![("both", Traffic::Both), ("store", Traffic::Store), ("tasks", Traffic::Tasks)]
    }
}

impl Choice for StoreMode {
    fn all() -> Vec<(&'static str, StoreMode)> {
        vec![("replicated", StoreMode::Replicated), ("blocking", StoreMode::Blocking), ("off", StoreMode::Off)]
    }
}

/// A scheduler's name.
impl Choice for &'static str {
    fn all() -> Vec<(&'static str, &'static str)> {
        plygrid_run::scheduler_names().into_iter().map(|name| (name, name)).collect()
    }
}
