//! Sign-in links, passes and the rotation of tokens.
