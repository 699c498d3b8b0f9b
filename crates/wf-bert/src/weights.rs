//! What a model is built from, whichever kind of file holds it.

mod onnx;
mod safetensors;

pub(crate) use onnx::Onnx;
pub(crate) use safetensors::Safetensors;

use crate::layers::{Dense, Norm, Table};
use crate::{Error, failed};

/// Each part is asked for once, by its name in PyTorch.
pub(crate) trait Weights {
    fn floats(&mut self, name: &str) -> Result<Vec<f32>, Error>;

    fn table(&mut self, name: &str) -> Result<Table, Error>;

    /// The columns of these, side by side.
    fn dense(&mut self, names: &[String]) -> Result<Dense, Error>;

    fn norm(&mut self, name: &str) -> Result<Norm, Error> {
        Ok(Norm { scales: self.floats(&format!("{name}.weight"))?, biases: self.floats(&format!("{name}.bias"))? })
    }
}

fn missing(name: &str) -> Error {
    failed(format_args!("it has no `{name}`"))
}

fn little_endian(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}
