//! From a request to a job's specification. Nothing here reads a file: a `gdl:` position is only a label.

use plygrid_game::MAX_DEPTH;
use plygrid_jobs::Load;
use plygrid_proto::{JobSpec, Player};

use crate::fields::{Fields, STORES, choice, duration, number};
use crate::reply::Refusal;

const PLAYERS: &[(&str, Player)] = &[("left", Player::Left), ("right", Player::Right)];
/// The largest whole number that every reader of JSON keeps exact.
const MAX_COUNT: u64 = (1 << 53) - 1;

/// The fields that say which position is meant.
pub(crate) fn position(fields: &mut Fields) -> Result<JobSpec, Refusal> {
    let position = fields.text("position")?;
    if position.trim().is_empty() {
        return Err(Refusal::of_field("position", "a position is needed, such as draughts:start"));
    }
    Ok(JobSpec {
        position,
        rules: fields.text("rules")?,
        moves: fields.text("moves")?,
        first: fields.take("first", choice(PLAYERS))?.map(Into::into),
        misere: fields.switch("misere")?,
        ..JobSpec::default()
    })
}

pub(crate) fn job(fields: &mut Fields) -> Result<JobSpec, Refusal> {
    let position = position(fields)?.with_scheduler(fields.scheduler()?);
    let key = fields.text("key")?;
    Ok(JobSpec {
        name: fields.text("name")?,
        salt: if fields.switch("cold")? { plygrid_run::cold_salt(&key) } else { 0 },
        key,
        max_workers: fields.take("max_workers", number(1..=u32::MAX.into()))?.unwrap_or(0) as u32,
        eval: fields.text("eval")?,
        draw_rules: fields.text("draw_rules")?,
        depth: fields.take("depth", number(0..=MAX_DEPTH.into()))?.map(|depth| depth as u32),
        time_us: fields.take("time", duration)?,
        nodes: fields.take("nodes", number(1..=MAX_COUNT))?,
        exact: fields.switch("exact")?,
        all_moves: fields.switch("all_moves")?,
        enumerate: fields.switch("enumerate")?,
        store: fields.take("store", choice(STORES))?.unwrap_or_default().into(),
        priority: fields.take("priority", number(1..=100))?.unwrap_or(0) as u32,
        latency: fields.latency()?,
        timeline: true,
        ..position
    })
}

/// Finds the field behind a specification's fault, by adding them one at a time until it fails to load.
pub(crate) fn blame(spec: &JobSpec, cause: String) -> Refusal {
    type Step = fn(&mut JobSpec, &JobSpec);
    let is_general = plygrid_catalog::rules_file(&spec.position).is_some();
    let steps: [(&str, Step); 9] = [
        (if is_general { "rules" } else { "position" }, |to, from| to.position.clone_from(&from.position)),
        ("first", |to, from| to.first = from.first),
        ("misere", |to, from| to.misere = from.misere),
        ("all_moves", |to, from| to.all_moves = from.all_moves),
        ("draw_rules", |to, from| to.draw_rules.clone_from(&from.draw_rules)),
        ("moves", |to, from| to.moves.clone_from(&from.moves)),
        ("eval", |to, from| to.eval.clone_from(&from.eval)),
        ("name", |to, from| to.name.clone_from(&from.name)),
        ("key", |to, from| to.key.clone_from(&from.key)),
    ];
    let mut partial = JobSpec { rules: spec.rules.clone(), ..JobSpec::default() };
    let fault = steps.into_iter().find_map(|(field, add)| {
        add(&mut partial, spec);
        partial.load().err().map(|cause| Refusal::of_field(field, cause))
    });
    fault.unwrap_or_else(|| Refusal::of_field("position", cause))
}
