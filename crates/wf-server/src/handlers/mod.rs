//! What each route does. Its caller has been admitted.

pub(crate) mod acts;
pub(crate) mod conversation;
pub(crate) mod data;
pub(crate) mod events;
pub(crate) mod inspect;
pub(crate) mod memory;
pub(crate) mod operator;
pub(crate) mod worker;
pub(crate) mod workflows;

type App = axum::extract::State<std::sync::Arc<crate::Api>>;
type By = axum::Extension<crate::access::Caller>;
