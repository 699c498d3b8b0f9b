//! A damaged session, as clients and monitors see it.
