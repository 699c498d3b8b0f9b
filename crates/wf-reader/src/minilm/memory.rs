//! Vectors that stay in this process, for a benchmark that reads the same texts again and again.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::ModelError;

#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<Vec<i32>, Vec<f32>>>);

impl Memory {
    pub(super) fn get(
        &self,
        tokens: Vec<i32>,
        encode: impl FnOnce(&[i32]) -> Result<Vec<f32>, ModelError>,
    ) -> Result<Vec<f32>, ModelError> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(vector) = known.get(&tokens) {
            return Ok(vector.clone());
        }
        let vector = encode(&tokens)?;
        known.insert(tokens, vector.clone());
        Ok(vector)
    }
}
