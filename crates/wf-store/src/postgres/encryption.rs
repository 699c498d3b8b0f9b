//! Encryption at rest. Without a master key, payloads are stored as they are, where SQL can read them.

use std::io;

use wf_net::postgres::{Client, Error, IsolationLevel, Transaction, Type, failed};

use super::database::Values;
use crate::MasterKeys;
use crate::cipher::{Cipher, Secret, Signer, Unlocked, random};

const PAGE: usize = 256;
const FIND_KEY: &str = "select locked from wf_key";

/// What makes a key for each session from the journal's own. `None` if the journal is not encrypted.
#[derive(Default)]
pub(super) struct Encryption(Option<Signer>);

impl Encryption {
    /// 0xFF is in no session's name, and keeps the other uses of the key apart from those.
    const SEGMENTS: &[u8] = b"\xffsegments";
    const DIGEST: &[u8] = b"\xffdigest";

    fn under(secret: &Secret) -> Self {
        Self(Some(Signer::new(secret)))
    }

    pub(super) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    fn cipher(&self, session: Option<&str>) -> Option<Cipher> {
        Some(Cipher::new(&self.0.as_ref()?.sign(session.map_or(Self::SEGMENTS, str::as_bytes))))
    }

    /// A session's record at a position, or with no session a page of the segment that begins at a sequence.
    pub(super) fn encrypt(&self, session: Option<&str>, place: u64, plain: Vec<u8>) -> io::Result<Vec<u8>> {
        match self.cipher(session) {
            Some(cipher) => cipher.encrypt(&place.to_be_bytes(), &plain),
            None => Ok(plain),
        }
    }

    /// What cannot be decrypted stays as it is, for its reader to find damaged, and stops no other session.
    pub(super) fn decrypt(&self, session: Option<&str>, place: u64, stored: Vec<u8>) -> Vec<u8> {
        self.cipher(session).and_then(|it| it.decrypt(&place.to_be_bytes(), &stored)).unwrap_or(stored)
    }

    /// The checksum of a payload would give away a short secret in it.
    pub(super) fn digest(&self, digest: u32) -> u32 {
        let signed = |it: &Signer| u32::from_be_bytes(it.sign(&[Self::DIGEST, &digest.to_be_bytes()].concat()));
        self.0.as_ref().map_or(digest, signed)
    }

    /// Encrypts a journal that is not yet, or locks its key with the first master key, if there is one.
    pub(super) async fn open(client: &mut Client, masters: &MasterKeys) -> Result<Self, Error> {
        match client.query_typed(FIND_KEY, &[]).await?.pop() {
            None if masters.is_empty() => return Ok(Self::default()),
            None => {}
            Some(row) => {
                if let Unlocked { secret, is_current: true } = masters.unlock(row.try_get(0)?).map_err(failed)? {
                    return Ok(Self::under(&secret));
                }
            }
        }
        let transaction = client.build_transaction().isolation_level(IsolationLevel::ReadCommitted).start().await?;
        transaction.batch_execute("lock table wf_key in access exclusive mode").await?;
        // Another worker may have been first.
        let secret = match transaction.query_typed(FIND_KEY, &[]).await?.pop() {
            Some(row) => masters.unlock(row.try_get(0)?).map_err(failed)?.secret,
            None => {
                let secret = random().map_err(failed)?;
                Self::under(&secret).encrypt_all(&transaction).await.map(|()| secret)?
            }
        };
        let replace = "with old as (delete from wf_key) insert into wf_key values ($1)";
        transaction.query_typed(replace, &[(&masters.lock(&secret).map_err(failed)?, Type::BYTEA)]).await?;
        transaction.commit().await?;
        Ok(Self::under(&secret))
    }

    async fn encrypt_all(&self, transaction: &Transaction<'_>) -> Result<(), Error> {
        if !transaction.query_typed("select from wf_workers where wf_is_alive(id)", &[]).await?.is_empty() {
            return Err(failed(
                "it is not encrypted yet, and a worker is using it: stop them all before the first with WF_JOURNAL_KEY",
            ));
        }
        let begin = "lock table wf_sessions, wf_records, wf_segments in exclusive mode; truncate wf_segments;
            declare records cursor for select r.session, r.position, r.payload, s.digest
            from wf_records r left join wf_sessions s using (session, position)";
        let update =
            "with given as (select * from unnest($1, $2, $3, $4) as given (session, position, payload, digest)),
            heads as (update wf_sessions s set digest = given.digest from given
                where s.session = given.session and given.digest is not null)
            update wf_records r set payload = given.payload from given
            where r.session = given.session and r.position = given.position";
        transaction.batch_execute(begin).await?;
        loop {
            let rows = transaction.query_typed(&format!("fetch {PAGE} from records"), &[]).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let (mut sessions, mut positions, mut payloads, mut digests) = (vec![], vec![], vec![], vec![]);
            for row in &rows {
                let (session, position): (&str, i64) = (row.try_get(0)?, row.try_get(1)?);
                payloads.push(self.encrypt(Some(session), position.unsigned_abs(), row.try_get(2)?).map_err(failed)?);
                digests.push(row.try_get::<_, Option<i64>>(3)?.map(|it| i64::from(self.digest(it as u32))));
                sessions.push(session);
                positions.push(position);
            }
            let values: Values<'_> = &[
                (&sessions, Type::TEXT_ARRAY),
                (&positions, Type::INT8_ARRAY),
                (&payloads, Type::BYTEA_ARRAY),
                (&digests, Type::INT8_ARRAY),
            ];
            transaction.query_typed(update, values).await?;
        }
    }
}
