//! Guesses, identities and callers.
