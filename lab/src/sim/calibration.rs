//! A profile as it is saved: the costs, the game that they were measured on, and how a node's depends on its table.

use std::path::Path;
use std::sync::LazyLock;

use plygrid_run::RunError;
use plygrid_run::text::read_text;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::Profile;

const FORMAT: u32 = 2;
const FACTORS: std::ops::RangeInclusive<f64> = 0.01..=100.0;
/// The tables for which a [`Profile`] gives the costs of a node.
pub(super) const BASELINE_TABLE_BYTES: u64 = 64 << 20;
pub(crate) const WORKER_TABLE_BYTES: u64 = 256 << 20;

static REFERENCE: LazyLock<Calibration> =
    LazyLock::new(|| Calibration::parse(include_str!("reference.json")).expect("the reference profile is tested"));

/// What `lab calibrate` measures. The default is the reference cluster's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The costs.
    pub profile: Profile,
    /// The identity of the game and evaluation, if it is known.
    pub game: Option<String>,
    /// Table sizes in rising order, each with what a node then costs beside one with 64 MiB.
    pub table_factors: Vec<(u64, f64)>,
    /// What a node costs while the machine's other cores are busy, beside what it costs alone. It is 1 for workers on
    /// hosts of their own.
    pub crowding: f64,
}

impl Default for Calibration {
    fn default() -> Calibration {
        REFERENCE.clone()
    }
}

/// Costs that come with nothing else have the reference cluster's surcharge for a large table.
impl From<Profile> for Calibration {
    fn from(profile: Profile) -> Calibration {
        if profile == REFERENCE.profile {
            return Calibration::default();
        }
        let large = REFERENCE.table_factors.iter().filter(|(bytes, _)| *bytes >= BASELINE_TABLE_BYTES);
        Calibration { profile, game: None, table_factors: large.copied().collect(), crowding: 1.0 }
    }
}

impl Serialize for Calibration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Saved<'a> {
            #[serde(flatten)]
            profile: Profile,
            game: &'a Option<String>,
            table_factors: &'a [(u64, f64)],
            crowding: f64,
        }
        let Calibration { profile, game, table_factors, crowding } = self;
        Saved { profile: Profile { format: FORMAT, ..*profile }, game, table_factors, crowding: *crowding }
            .serialize(serializer)
    }
}

impl Calibration {
    /// Reads a saved profile, in any format. The error is for the user.
    pub fn read(path: &Path) -> Result<Calibration, RunError> {
        let bad = |cause| RunError::BadInput(format!("bad profile {}: {cause}", path.display()));
        Calibration::parse(&read_text(path)?).map_err(bad)
    }

    pub(super) fn parse(text: &str) -> Result<Calibration, String> {
        let mut fields: Map<String, Value> = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let additions = match fields.get("format").map(|format| (format, format.as_u64())) {
            Some((_, Some(1))) | None => None,
            Some((_, Some(2))) => {
                Some(["game", "table_factors", "crowding"].map(|name| fields.remove(name).unwrap_or_default()))
            }
            Some((format, _)) => {
                return Err(format!("it is in format {format}, and this release reads 1 and {FORMAT}"));
            }
        };
        let profile =
            Profile { format: 1, ..serde_json::from_value(fields.into()).map_err(|error| error.to_string())? };
        profile.check()?;
        let Some([game, factors, crowding]) = additions else { return Ok(profile.into()) };
        let game = serde_json::from_value(game).map_err(|error| format!("game: {error}"))?;
        let is_sound = |factors: &Vec<(u64, f64)>| {
            factors.is_sorted_by(|one, next| one.0 < next.0)
                && factors.iter().all(|&(bytes, factor)| bytes > 0 && FACTORS.contains(&factor))
        };
        let table_factors = serde_json::from_value(factors).ok().filter(is_sound);
        let expected = "table_factors must pair rising sizes in bytes with factors from 0.01 to 100";
        let crowding =
            crowding.as_f64().filter(|factor| FACTORS.contains(factor)).ok_or("crowding must be 0.01 to 100")?;
        Ok(Calibration { profile, game, table_factors: table_factors.ok_or(expected)?, crowding })
    }

    /// Linear in the size's logarithm between those measured, and level beyond them.
    fn table_factor(&self, bytes: u64) -> f64 {
        let (below, above) = self.table_factors.split_at(self.table_factors.partition_point(|known| known.0 < bytes));
        match (below.last(), above.first()) {
            (Some(&(small, from)), Some(&(large, to))) => {
                from + (to - from) * (bytes as f64 / small as f64).log(large as f64 / small as f64)
            }
            (Some(nearest), None) | (None, Some(nearest)) => nearest.1,
            (None, None) => 1.0,
        }
    }

    /// A node of the sequential search, with a table of this size.
    pub(crate) fn baseline_node_ns(&self, table_bytes: u64) -> f64 {
        self.profile.baseline_node_ns * self.table_factor(table_bytes)
    }

    /// The same for a worker, in a cluster of so many cores.
    pub(crate) fn node_ns(&self, table_bytes: u64, cores: usize) -> f64 {
        let crowding = if cores > 1 { self.crowding } else { 1.0 };
        crowding * self.profile.node_ns * self.table_factor(table_bytes) / self.table_factor(WORKER_TABLE_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_2_reads_and_is_written_back() {
        let text = include_str!("../../tests/golden/profile-2.json");
        let saved = Calibration::parse(text).unwrap();
        assert_eq!(serde_json::to_value(&saved).unwrap(), serde_json::from_str::<Value>(text).unwrap());
        assert!(Calibration::parse(&text.replace("\"format\": 2", "\"format\": 3")).unwrap_err().contains("format 3"));
        assert!(Calibration::parse(&text.replace("4194304", "0")).unwrap_err().contains("table_factors"));
    }

    #[test]
    fn a_larger_table_has_dearer_nodes() {
        let known = Calibration { table_factors: vec![(64 << 20, 1.0), (1 << 30, 1.2)], ..Calibration::default() };
        let factors = [1 << 20, 256 << 20, 4 << 30].map(|bytes| (known.table_factor(bytes) * 100.0).round());
        assert_eq!(factors, [100.0, 110.0, 120.0]);
        assert!(known.node_ns(4 << 30, 16) > known.profile.node_ns);
    }
}
