//! Links that sign an admin in to the inspector, and the passes that they are exchanged for.
//!
//! A link may end up in a log, so it does not hold the admin token, and soon expires. Both are a time and its
//! signature by that token, so any worker that has the token can check them, also after a restart.

use std::time::{Duration, UNIX_EPOCH};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Ticket {
    Link,
    Pass,
}

impl Ticket {
    fn life(self) -> Duration {
        Duration::from_secs(match self {
            Self::Link => 15 * 60,
            Self::Pass => 12 * 3600,
        })
    }

    fn signed(self, admin_token: &str, until: u64) -> Option<String> {
        let signer = Hmac::<Sha256>::new_from_slice(admin_token.as_bytes()).ok()?;
        let signature = signer.chain_update(format!("wf inspector {self:?} {until}")).finalize().into_bytes();
        Some(format!("{until:x}-{:032x}", u128::from_be_bytes(*signature.first_chunk()?)))
    }

    pub(crate) fn issue(self, admin_token: &str) -> String {
        self.signed(admin_token, (now() + self.life()).as_secs()).unwrap_or_default()
    }

    pub(crate) fn is_valid(self, admin_token: &str, given: &str) -> bool {
        let until = given.split_once('-').and_then(|it| u64::from_str_radix(it.0, 16).ok());
        let expected = until.filter(|it| *it > now().as_secs()).and_then(|it| self.signed(admin_token, it));
        expected.is_some_and(|it| it.as_bytes().ct_eq(given.as_bytes()).into())
    }
}

fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Where the inspector is served, and what its links are signed with.
#[derive(Clone)]
pub struct Inspector {
    /// Such as `http://127.0.0.1:7700`.
    pub url: String,
    pub admin_token: String,
}

impl Inspector {
    /// A browser sends no fragment, so the code reaches no proxy's log.
    pub fn link(&self) -> String {
        format!("{}/#code={}", self.url, Ticket::Link.issue(&self.admin_token))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_holds_only_for_its_kind_its_token_and_its_time() {
        let (link, soon) = (Ticket::Link.issue("secret"), now().as_secs() + 60);
        assert!(Ticket::Link.is_valid("secret", &link));
        assert!(!Ticket::Pass.is_valid("secret", &link) && !Ticket::Link.is_valid("another", &link));
        let expired = Ticket::Link.signed("secret", soon - 61).unwrap();
        let prolonged = format!("{soon:x}-{}", expired.split_once('-').unwrap().1);
        assert!([&expired, &prolonged, "", "-"].iter().all(|it| !Ticket::Link.is_valid("secret", it)));
    }
}
