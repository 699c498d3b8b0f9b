//! The chat widget's files. They hold no data, so any site's page may load them.

use axum::Router;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};

use crate::page::files;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/widget");

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let mut router = Router::new();
    for file in files(&FILES) {
        let name = file.path().display().to_string();
        let media_type = match name.rsplit('.').next() {
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            _ => continue,
        };
        let path = if name == "loader.js" { "/widget.js".to_owned() } else { format!("/widget/{name}") };
        let digest: String = Sha256::digest(file.contents())[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        let tag = format!("\"{digest}\"");
        router = router.route(&path, get(async move |asked| answer(&asked, media_type, &tag, file.contents())));
    }
    router
}

fn answer(asked: &HeaderMap, media_type: &str, tag: &str, contents: &'static [u8]) -> Response {
    let headers = [
        (CONTENT_TYPE, media_type),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // A browser fetches modules as it does data.
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (HeaderName::from_static("cross-origin-resource-policy"), "cross-origin"),
        // They change with the binary, under the same names.
        (CACHE_CONTROL, "no-cache"),
        (ETAG, tag),
    ];
    // A proxy that compresses puts `W/` before the tag.
    if asked.get(IF_NONE_MATCH).and_then(|it| it.to_str().ok()).is_some_and(|known| known.contains(tag)) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, contents).into_response()
}
