//! `plygrid hub`

use plygrid_player::{refuse_hub, serve_hub};

use crate::failure::Failure;
use crate::settings::PlayerOptions;

/// Some clients merge standard error into the protocol, so even a failure is told in that.
pub(crate) fn run(options: &PlayerOptions) -> Result<(), Failure> {
    std::panic::set_hook(Box::new(|panic| refuse_hub(&panic.to_string())));
    let served = options.settings().and_then(|settings| serve_hub(settings).map_err(Failure::other));
    if let Err(failure) = served {
        let status = if matches!(failure, Failure::BadInput(_)) { 2 } else { 1 };
        refuse_hub(&failure.into_cause());
        std::process::exit(status);
    }
    Ok(())
}
