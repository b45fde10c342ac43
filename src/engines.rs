//! The option by which a worker, or an embedded cluster, offers Hub engines.

use clap::Args;
use plygrid_protocols::hub::EngineCommand;

/// An empty variable offers nothing.
type Offer = Option<(String, EngineCommand)>;

#[derive(Args)]
pub(crate) struct EngineOptions {
    /// Let jobs use a Hub engine by this name, such as scan=/opt/scan/scan; repeat it, or join several with ;
    #[arg(long, value_name = "NAME=COMMAND", value_parser = offer, value_delimiter = ';', env = "PLYGRID_OFFER_ENGINE")]
    offer_engine: Vec<Offer>,
}

fn offer(text: &str) -> Result<Offer, String> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let (name, command) = text.split_once('=').ok_or("expected NAME=COMMAND, such as scan=/opt/scan/scan")?;
    plygrid_proto::check_engine_name(name.trim()).map_err(|error| error.cause)?;
    Ok(Some((name.trim().into(), command.trim().parse()?)))
}

impl EngineOptions {
    pub(crate) fn offered(&self) -> Vec<(String, EngineCommand)> {
        self.offer_engine.iter().flatten().cloned().collect()
    }
}
