//! The clients that wf reaches other machines with.

pub mod http;
pub mod postgres;
