use serde::Serialize;
use sha2::{Digest, Sha256};

/// 128 bits of SHA-256, in hex. Tools and journals hold these, so it must never change.
pub fn digest(parts: &impl Serialize) -> String {
    let hash = Sha256::digest(serde_json::to_vec(parts).unwrap_or_default());
    format!("{:032x}", hash.iter().take(16).fold(0u128, |all, byte| all << 8 | u128::from(*byte)))
}
