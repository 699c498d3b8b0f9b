//! The inspector's files. They hold no data, so anybody may fetch them.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::get;
use include_dir::{Dir, File, include_dir};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/inspector");

/// With Trusted Types and no policy for them, the browser refuses to make markup or code of any string.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub(crate) fn files(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    files(&FILES).into_iter().fold(Router::new(), |router, file| {
        let path = format!("/inspector/{}", file.path().display());
        let (path, media_type) = match path.rsplit('.').next() {
            Some("css") => (&*path, "text/css; charset=utf-8"),
            Some("js") => (&*path, "text/javascript; charset=utf-8"),
            Some("svg") => (&*path, "image/svg+xml"),
            _ if path == "/inspector/index.html" => ("/", "text/html; charset=utf-8"),
            _ => return router,
        };
        let headers = [
            (CONTENT_TYPE, media_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (REFERRER_POLICY, "same-origin"),
            // They change with the binary, under the same names.
            (CACHE_CONTROL, "no-cache"),
        ];
        router.route(path, get((headers, file.contents())))
    })
}
