//! What a tool answers, and what the user is then told.
