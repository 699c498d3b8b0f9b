//! A limit that many sessions share.

/// Once half of `all` is in use, the other half is for the sessions that hold little.
#[derive(Clone, Copy)]
pub struct Share {
    pub all: usize,
    /// The most for one session, unless it is a single thing.
    pub each: usize,
    /// What counts as little.
    pub modest: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// The session asks for more than its part, and others would still get theirs.
    Own,
    All,
}

impl Share {
    /// Whether a session that holds `own` of the `total` in use may have `more`.
    pub fn check(self, total: usize, own: usize, more: usize) -> Result<(), Excess> {
        if own > 0 && own + more > self.each || total + more > self.all / 2 && own + more > self.modest {
            Err(Excess::Own)
        } else if total + more > self.all {
            Err(Excess::All)
        } else {
            Ok(())
        }
    }
}
