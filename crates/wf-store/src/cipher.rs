//! AES-256-GCM, and the keys that an operator gives.

use std::{fmt, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};

pub(crate) const SECRET_BYTES: usize = 32;
pub(crate) type Secret = [u8; SECRET_BYTES];

pub(crate) fn fill_randomly(bytes: &mut [u8]) -> io::Result<()> {
    SystemRandom::new().fill(bytes).map_err(|_| io::Error::other("the system gives no random numbers"))
}

pub(crate) fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    fill_randomly(&mut bytes).map(|()| bytes)
}

/// Digests that nobody can test a guess against without the secret.
#[derive(Clone)]
pub(crate) struct Signer(hmac::Key);

impl Signer {
    pub(crate) fn new(secret: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    pub(crate) fn sign<const N: usize>(&self, message: &[u8]) -> [u8; N] {
        let tag = hmac::sign(&self.0, message);
        std::array::from_fn(|at| tag.as_ref()[at])
    }
}

pub(crate) struct Cipher(LessSafeKey);

impl Cipher {
    pub(crate) fn new(secret: &Secret) -> Self {
        Self(LessSafeKey::new(UnboundKey::new(&AES_256_GCM, secret).expect("a secret has the length of this key")))
    }

    /// `place` says where the result belongs. It does not decrypt anywhere else.
    pub(crate) fn encrypt(&self, place: &[u8], plain: &[u8]) -> io::Result<Vec<u8>> {
        let nonce = random()?;
        let mut out = Vec::with_capacity(NONCE_LEN + plain.len() + AES_256_GCM.tag_len());
        out.extend(nonce);
        self.encrypt_onto(&mut out, nonce, place, plain).map(|()| out)
    }

    /// `None` if it is damaged, or of another key or place.
    pub(crate) fn decrypt(&self, place: &[u8], encrypted: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = encrypted.split_first_chunk()?;
        self.decrypt_with(*nonce, place, rest)
    }

    /// Gives the same bytes each time, so it is safe for only one text under each key.
    pub(crate) fn encrypt_name(&self, out: &mut Vec<u8>, name: &str) -> io::Result<()> {
        self.encrypt_onto(out, [0; NONCE_LEN], b"name", name.as_bytes())
    }

    pub(crate) fn decrypt_name(&self, encrypted: &[u8]) -> Option<String> {
        String::from_utf8(self.decrypt_with([0; NONCE_LEN], b"name", encrypted)?).ok()
    }

    fn encrypt_onto(&self, out: &mut Vec<u8>, nonce: [u8; NONCE_LEN], place: &[u8], plain: &[u8]) -> io::Result<()> {
        let (start, nonce) = (out.len(), Nonce::assume_unique_for_key(nonce));
        out.extend(plain);
        let tag = self.0.seal_in_place_separate_tag(nonce, Aad::from(place), &mut out[start..]);
        out.extend(tag.map_err(|_| io::Error::other("it is too long to encrypt"))?.as_ref());
        Ok(())
    }

    fn decrypt_with(&self, nonce: [u8; NONCE_LEN], place: &[u8], encrypted: &[u8]) -> Option<Vec<u8>> {
        let (mut bytes, nonce) = (encrypted.to_vec(), Nonce::assume_unique_for_key(nonce));
        let length = self.0.open_in_place(nonce, Aad::from(place), &mut bytes).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }
}

/// What a journal's own key is locked with. The first locks it, and any of them opens it. There may be none.
#[derive(Clone, Default)]
pub struct MasterKeys(Vec<Secret>);

/// A journal's own key, and whether it was locked with the first master key.
pub(crate) struct Unlocked {
    pub secret: Secret,
    pub is_current: bool,
}

impl MasterKeys {
    /// Keys of 32 bytes in base64, with commas between them.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let key = |text: &str| STANDARD_PAD_INDIFFERENT.decode(text.trim()).ok()?.try_into().ok();
        let keys = text.split(',').map(key).collect::<Option<_>>();
        keys.map(Self).ok_or("a key is 32 bytes in base64, as `openssl rand -base64 32` prints it")
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// With no master key, the secret as it is.
    pub(crate) fn lock(&self, secret: &Secret) -> io::Result<Vec<u8>> {
        self.0.first().map_or(Ok(secret.to_vec()), |key| Cipher::new(key).encrypt(b"journal", secret))
    }

    pub(crate) fn unlock(&self, locked: &[u8]) -> Result<Unlocked, &'static str> {
        if let Ok(secret) = locked.try_into() {
            return Ok(Unlocked { secret, is_current: self.is_empty() });
        }
        let open = |(index, key)| {
            let secret = Cipher::new(key).decrypt(b"journal", locked)?.try_into().ok()?;
            Some(Unlocked { secret, is_current: index == 0 })
        };
        self.0.iter().enumerate().find_map(open).ok_or(match self.is_empty() {
            true => "it is encrypted: set WF_JOURNAL_KEY",
            false => "it is encrypted with a key that is not in WF_JOURNAL_KEY",
        })
    }
}

impl fmt::Debug for MasterKeys {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("MasterKeys").finish_non_exhaustive()
    }
}
