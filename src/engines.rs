//! The option by which a worker, or an embedded cluster, offers Hub engines.

use clap::Args;
use plygrid_protocols::hub::EngineCommand;

use crate::failure::{Failure, expected};

/// An empty variable offers nothing.
type Offer = Option<(String, EngineCommand)>;

#[derive(Args)]
pub(crate) struct EngineOptions {
    /// Let jobs use a Hub engine by this name, such as scan=/opt/scan/scan; repeat it, or join several with ;
    #[arg(long, value_name = "NAME=COMMAND", value_parser = offer, value_delimiter = ';', env = "PLYGRID_OFFER_ENGINE")]
    offer_engine: Vec<Offer>,
}

fn offer(text: &str) -> Result<Offer, Failure> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let (name, command) = text.split_once('=').ok_or_else(|| expected("NAME=COMMAND, such as scan=/opt/scan/scan"))?;
    plygrid_proto::check_engine_name(name.trim())?;
    Ok(Some((name.trim().into(), command.trim().parse().map_err(Failure::bad)?)))
}

impl EngineOptions {
    pub(crate) fn offered(&self) -> Vec<(String, EngineCommand)> {
        self.offer_engine.iter().flatten().cloned().collect()
    }
}
