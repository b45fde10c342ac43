//! The page's files, compiled in.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../assets/", $name)))),*] };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = &files![
    "index.html", "icon.svg", "style.css", "figures.css",
    "main.js", "api.js", "dom.js", "format.js", "forms.js",
    "submit.js", "upload.js", "job.js", "cluster.js", "lab.js", "history.js",
    "board.js", "notation.js", "chart.js", "tree.js", "timeline.js", "explorer.js",
];

pub(crate) fn router() -> Router {
    FILES.iter().fold(Router::new(), |router, &(name, text)| {
        let (path, kind) = match name.rsplit('.').next() {
            Some("html") => ("/".into(), "text/html; charset=utf-8"),
            Some("css") => (format!("/{name}"), "text/css; charset=utf-8"),
            Some("svg") => (format!("/{name}"), "image/svg+xml"),
            _ => (format!("/{name}"), "text/javascript; charset=utf-8"),
        };
        router.route(&path, get(move || async move { ([(CONTENT_TYPE, kind)], text) }))
    })
}
