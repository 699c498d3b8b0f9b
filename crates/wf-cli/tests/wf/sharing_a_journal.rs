//! Which programs may open one journal.
