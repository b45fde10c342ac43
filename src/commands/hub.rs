//! `plygrid hub`

use plygrid_player::{refuse_hub, serve_hub};
use plygrid_run::Files;

use crate::failure::{Failure, exit_status};
use crate::settings::PlayerOptions;

/// Some clients merge standard error into the protocol, so even a failure is told in that.
pub(crate) fn run(options: &PlayerOptions, files: &Files) -> Result<(), Failure> {
    std::panic::set_hook(Box::new(|panic| refuse_hub(panic)));
    let served = options.settings(files).and_then(|settings| serve_hub(settings).map_err(Failure::failed));
    if let Err(failure) = served {
        refuse_hub(&failure);
        std::process::exit(exit_status(&failure).into());
    }
    Ok(())
}
