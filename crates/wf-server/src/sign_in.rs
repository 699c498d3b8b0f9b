//! Links that sign an admin in to the inspector, and the passes that they are exchanged for.
//!
//! Both are a time, a sign-in's id, and their signature by an admin token. So they end with their time, with that
//! token, and when the journal says that the link has been used or the pass given up.

use std::time::{Duration, UNIX_EPOCH};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;
use tokio::sync::watch;
use wf_runtime::{Code, Error, Worker};

use crate::Tokens;

#[derive(Clone, Copy, Debug)]
enum Ticket {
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

    fn signed(self, admin_token: &str, id: &str, until: u64) -> Option<String> {
        let signer = Hmac::<Sha256>::new_from_slice(admin_token.as_bytes()).ok()?;
        let signature = signer.chain_update(format!("wf inspector {self:?} {until} {id}")).finalize().into_bytes();
        Some(format!("{until:x}-{id}-{:032x}", u128::from_be_bytes(*signature.first_chunk()?)))
    }

    fn issue(self, admin_token: &str, id: &str) -> String {
        self.signed(admin_token, id, (now() + self.life()).as_secs()).unwrap_or_default()
    }

    /// The id of its sign-in, if this token signed it and its time is not up.
    fn check<'a>(self, admin_token: &str, given: &'a str) -> Option<&'a str> {
        let mut parts = given.split('-');
        let (until, id) = (u64::from_str_radix(parts.next()?, 16).ok()?, parts.next()?);
        let is_signed = bool::from(self.signed(admin_token, id, until)?.as_bytes().ct_eq(given.as_bytes()));
        (is_signed && until > now().as_secs()).then_some(id)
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
    pub tokens: watch::Receiver<Tokens>,
}

impl Inspector {
    /// For the data folder's owner. It lasts as long as the admin token that is listed last.
    pub async fn link(&self, worker: &Worker) -> Result<String, Error> {
        let newest = self.tokens.borrow().admin.last().cloned().unwrap_or_default();
        self.link_by(worker, &newest).await
    }

    /// It ends with the token that asked for it, so that nobody outlasts their token's removal or their own pass.
    pub(crate) async fn link_by(&self, worker: &Worker, admin_token: &str) -> Result<String, Error> {
        if !self.tokens.borrow().is_admin(admin_token) {
            return Err(Error::new(Code::Forbidden, "a link takes the admin token itself, and not a pass"));
        }
        // A browser sends no fragment, so the code reaches no proxy's log.
        Ok(format!("{}/#code={}", self.url, Ticket::Link.issue(admin_token, &worker.offer_sign_in().await?)))
    }

    /// The admin token that signed it, and its sign-in's id.
    fn signer<'a>(&self, ticket: Ticket, given: &'a str) -> Option<(String, &'a str)> {
        self.tokens.borrow().admin.iter().find_map(|token| ticket.check(token, given).map(|id| (token.clone(), id)))
    }

    /// Uses up a link's code, and gives a pass.
    pub(crate) async fn sign_in(&self, worker: &Worker, code: &str) -> Result<String, Error> {
        let refused = |cause| Error::new(Code::Unauthorized, format!("{cause}; `wf inspector` prints a new one"));
        let Some((admin_token, id)) = self.signer(Ticket::Link, code) else {
            return Err(refused("the link has expired, or is not this worker's"));
        };
        if !worker.accept_sign_in(id).await? {
            tracing::warn!("a link to the inspector was opened again, and refused");
            return Err(refused("the link has been used"));
        }
        tracing::info!("an admin signed in to the inspector by a link");
        Ok(Ticket::Pass.issue(&admin_token, id))
    }

    pub(crate) async fn is_pass(&self, worker: &Worker, given: &str) -> Result<bool, Error> {
        let Some((_, id)) = self.signer(Ticket::Pass, given) else { return Ok(false) };
        worker.is_signed_in(id).await
    }

    /// False if it is no pass.
    pub(crate) async fn sign_out(&self, worker: &Worker, given: &str) -> Result<bool, Error> {
        let Some((_, id)) = self.signer(Ticket::Pass, given) else { return Ok(false) };
        worker.end_sign_in(id).await.map(|()| true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_holds_only_for_its_kind_its_token_its_sign_in_and_its_time() {
        let (link, soon) = (Ticket::Link.issue("secret", "one"), now().as_secs() + 60);
        assert_eq!(Ticket::Link.check("secret", &link), Some("one"));
        assert_eq!([Ticket::Pass.check("secret", &link), Ticket::Link.check("another", &link)], [None; 2]);
        let expired = Ticket::Link.signed("secret", "one", soon - 61).unwrap();
        let prolonged = format!("{soon:x}-{}", expired.split_once('-').unwrap().1);
        for given in [&expired, &prolonged, &link.replace("one", "two"), "", "-", "--"] {
            assert_eq!(Ticket::Link.check("secret", given), None, "{given}");
        }
    }
}
