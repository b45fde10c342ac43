//! Games, positions and files of recorded games: what the page needs before there is a job.

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::Response;
use plygrid_analysis::records::{self, Entry};
use plygrid_game::{MoveStyle, Side};
use plygrid_jobs::Load;
use plygrid_memory::{Claim, room};
use plygrid_proto::JobSpec;
use serde_json::{Value, json};

use crate::fields::{parse, read_body, read_object};
use crate::reply::{Refusal, Reply, answer, answer_with_text, aside};
use crate::spec::PositionRequest;

const MAX_FILE_BYTES: usize = 8 << 20;
const MAX_GAMES: usize = 2000;
/// The list of games takes at most this part of the memory for jobs.
const LIST_PART: usize = 3;

pub(crate) async fn games() -> Response {
    let mut offered = plygrid_run::games::to_json();
    offered["schedulers"] = plygrid_run::scheduler_names().into();
    answer(&offered)
}

/// A position's own text, which for draughts is a bare FEN, with its game's name before it.
pub(crate) fn named(position: &str, spec: &JobSpec) -> String {
    let text = plygrid_run::positions::with_variant(position, spec);
    if text.starts_with("W:") || text.starts_with("B:") { format!("draughts:{text}") } else { text }
}

pub(crate) async fn check(body: Body) -> Reply {
    let spec = parse::<PositionRequest>(read_object(body).await?)?.spec()?;
    aside(move || Ok(answer(&describe(&spec)?))).await
}

/// The position after a job's moves, with its legal moves.
pub(crate) fn describe(spec: &JobSpec) -> Result<Value, Refusal> {
    let problem = spec.load()?;
    Ok(json!({
        "position": named(&problem.position(), spec),
        "diagram": problem.diagram(),
        "mover": if problem.mover() == Side::First { "left" } else { "right" },
        "moves": problem.moves(MoveStyle::Standard),
    }))
}

pub(crate) async fn records(body: Body) -> Reply {
    let bytes = read_body(body, MAX_FILE_BYTES).await?;
    aside(move || {
        let most_listed = (room() / LIST_PART).min(2 * MAX_FILE_BYTES).min(MAX_GAMES * bytes.len());
        let claim = Claim::for_request(bytes.len() + plygrid_pdn::bytes_to_read(bytes.len()) + most_listed);
        let _claim = claim.map_err(|shortage| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, shortage))?;
        let mut entries = records::read(&bytes);
        let first = entries.next().ok_or_else(|| Refusal::of_field("file", "the file holds no game"))?;
        // As text the games take a tenth of the memory that their values would.
        let mut text = format!(r#"{{"games":[{}"#, game_json(first));
        for entry in entries.by_ref().take(MAX_GAMES - 1) {
            text += &format!(",{}", game_json(entry));
            if text.len() > most_listed {
                break;
            }
        }
        text += &format!(r#"],"more":{}}}"#, entries.next().is_some());
        Ok(answer_with_text(text))
    })
    .await
}

fn game_json(entry: Entry) -> Value {
    let caption = entry.caption();
    let record = entry.draughts.map_or(entry.record, |game| game.record());
    json!({
        "number": record.number, "caption": caption, "position": record.start, "moves": record.moves,
        "error": record.error,
    })
}
