//! The files of `pages/`, inside the binary.

use mr_http::{Response, StatusCode};

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../pages/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "api.js",
    "cluster.js",
    "dom.js",
    "files.js",
    "format.js",
    "icon.svg",
    "index.html",
    "job/counters.js",
    "job/graph.js",
    "job/job.css",
    "job/lanes.js",
    "job/log.js",
    "job/model.js",
    "job/page.js",
    "job/stages.js",
    "job/timeline.js",
    "jobs.js",
    "main.js",
    "parts.css",
    "parts.js",
    "tenants.js",
    "theme.css",
];

pub fn find(path: &str) -> Response {
    let path = if path.is_empty() { "index.html" } else { path };
    let Some(&(_, content)) = FILES.iter().find(|(name, _)| *name == path) else {
        return Response::line(StatusCode::NOT_FOUND, "there is no such page");
    };
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    Response::new(StatusCode::OK, media_type, content)
}
