//! Whose a session is, and what an erasure reaches.
