//! Every part of an accepted message is read.
