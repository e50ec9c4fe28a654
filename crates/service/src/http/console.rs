//! The console's files, which are compiled into the program.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../console/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "index.html",
    "icon.svg",
    "app/account.js",
    "app/agreement.js",
    "app/api.js",
    "app/base.css",
    "app/charts.js",
    "app/dialogs.js",
    "app/dom.js",
    "app/format.js",
    "app/keys.js",
    "app/main.js",
    "app/maintenance.js",
    "app/map.js",
    "app/pages.css",
    "app/pages/case.js",
    "app/pages/cases.js",
    "app/pages/health.js",
    "app/pages/live.js",
    "app/pages/review.js",
    "app/pages/why.js",
    "app/panel.js",
    "app/report.js",
    "app/why/adaptation.js",
    "app/why/evidence.js",
    "app/widgets.css",
    "app/widgets.js",
    "vendor/LICENSE.md",
    "vendor/chart.umd.min.js",
];

pub(super) fn routes() -> Router {
    FILES.iter().fold(Router::new(), |routes, &(path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/plain; charset=utf-8",
        };
        let file = get(([(header::CONTENT_TYPE, kind)], text));
        routes.route(&format!("/{}", path.trim_end_matches("index.html")), file)
    })
}
