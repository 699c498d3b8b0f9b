//! No write is made twice, or taken for another.
