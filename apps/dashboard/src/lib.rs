//! The dashboard: a page compiled into the binary, and the JSON API that it uses. `docs/dashboard.md` describes both.

mod assets;
mod cluster;
mod fields;
mod guard;
mod jobs;
mod positions;
mod reply;
mod spec;
mod sweeps;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Router, middleware};
use plygrid_coordinator::{Console, Pages};
use tokio::net::TcpListener;

use guard::Turnstile;
use reply::Refusal;
pub use sweeps::Laboratory;

/// The page and the API, for [`plygrid_coordinator::Server::serve`].
pub fn pages(listener: TcpListener, console: Console, laboratory: Laboratory) -> Pages {
    let sweeps = Router::new()
        .route("/sweeps", get(sweeps::list).post(sweeps::start))
        .route("/sweeps/{id}", get(sweeps::show))
        .route("/sweeps/{id}/cancel", post(sweeps::cancel))
        .route("/sweeps/{id}/runs.csv", get(sweeps::csv))
        .route("/sweeps/{id}/report.html", get(sweeps::report))
        .with_state(Arc::new(sweeps::Sweeps::new(laboratory)));
    let api = Router::new()
        .route("/games", get(positions::games))
        .route("/position", post(positions::check))
        .route("/records", post(positions::records))
        .route("/jobs", get(jobs::list).post(jobs::submit))
        .route("/jobs/{id}", get(jobs::show))
        .route("/jobs/{id}/cancel", post(jobs::cancel))
        .route("/jobs/{id}/progress", get(jobs::progress))
        .route("/jobs/{id}/line", get(jobs::line))
        .route("/jobs/{id}/explore", post(jobs::explore))
        .route("/cluster", get(cluster::show))
        .route("/latency", post(cluster::set_latency))
        .with_state(console.clone())
        .merge(sweeps)
        .method_not_allowed_fallback(async || {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this path takes another method")
        })
        .layer(middleware::from_fn_with_state(Turnstile::new(), Turnstile::pass))
        .layer(middleware::from_fn_with_state(console, guard::admit));
    let router = assets::router()
        .nest("/api/v1", api)
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "there is no such path"))
        .layer(middleware::map_response(guard::confine));
    Pages { listener, router }
}
