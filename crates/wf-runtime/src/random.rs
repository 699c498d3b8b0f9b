//! Ids that nobody can guess.

use crate::{Code, Error};

/// `bytes` random bytes from the system, in hex.
pub fn random_id(bytes: usize) -> Result<String, Error> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)
        .map_err(|error| Error::new(Code::Unavailable, format!("the system gave no random bytes: {error}")))?;
    Ok(hex(&random))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
