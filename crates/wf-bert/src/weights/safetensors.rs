//! Weights as 32-bit floats in a safetensors file, quantised row by row as they are read. The file is four times the
//! size of the result, and is never in memory.
//!
//! It begins with the length of a JSON header, which says where each tensor is in the rest.

use std::collections::HashMap;
use std::io::{BufReader, Read, Seek, SeekFrom};

use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Quantize};
use serde::Deserialize;

use super::{Weights, little_endian, missing};
use crate::layers::{Dense, Multiplier, Table};
use crate::{Error, failed};

/// The byte that stands for 0.
const ZERO: u8 = 128;
/// How far from `ZERO` a row's largest weight is put.
const TABLE_REACH: f32 = 127.0;
/// Seven bits. With eight, sums overflow on an x86 processor without VNNI.
const DENSE_REACH: f32 = 63.0;
const BUFFER: usize = 1 << 18;

pub(crate) struct Safetensors<R> {
    file: BufReader<R>,
    tensors: HashMap<String, Tensor>,
    data_start: u64,
}

/// The header's `__metadata__` has none of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tensor {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

impl<R: Read + Seek> Safetensors<R> {
    pub(crate) fn open(file: R) -> Result<Self, Error> {
        let (mut file, mut length) = (BufReader::with_capacity(BUFFER, file), [0; 8]);
        file.read_exact(&mut length).map_err(failed)?;
        let tensors = serde_json::from_reader(file.by_ref().take(u64::from_le_bytes(length))).map_err(failed)?;
        Ok(Self { data_start: file.stream_position().map_err(failed)?, file, tensors })
    }

    /// Goes to the tensor's first row, and gives the number of rows and their width.
    fn find(&mut self, name: &str) -> Result<(usize, usize), Error> {
        let tensor = self.tensors.get(name).filter(|it| it.dtype == "F32").ok_or_else(|| missing(name))?;
        self.file.seek(SeekFrom::Start(self.data_start + tensor.data_offsets.0)).map_err(failed)?;
        match tensor.shape[..] {
            [width] => Ok((1, width)),
            [rows, width] => Ok((rows, width)),
            _ => Err(failed(format_args!("`{name}` is not a matrix"))),
        }
    }

    fn next_row(&mut self, width: usize) -> Result<Vec<f32>, Error> {
        let mut bytes = vec![0; width * size_of::<f32>()];
        self.file.read_exact(&mut bytes).map_err(failed)?;
        Ok(little_endian(&bytes).collect())
    }

    /// The rows as bytes around `ZERO`, and the scale of each.
    fn quantised(&mut self, name: &str, reach: f32) -> Result<(Vec<u8>, Vec<f32>), Error> {
        let (rows, width) = self.find(&format!("{name}.weight"))?;
        let (mut bytes, mut scales) = (Vec::with_capacity(rows * width), Vec::with_capacity(rows));
        let mut room = Box::new_uninit_slice(width);
        for _ in 0..rows {
            let row = self.next_row(width)?;
            let (least, most) = MinMax::new(&row).dispatch();
            let scale = (most.max(-least) / reach).max(f32::MIN_POSITIVE);
            bytes.extend_from_slice(Quantize::new(&row, &mut room, 1.0 / scale, ZERO).dispatch());
            scales.push(scale);
        }
        Ok((bytes, scales))
    }
}

impl<R: Read + Seek> Weights for Safetensors<R> {
    fn floats(&mut self, name: &str) -> Result<Vec<f32>, Error> {
        let (rows, width) = self.find(name)?;
        self.next_row(rows * width)
    }

    fn table(&mut self, name: &str) -> Result<Table, Error> {
        let (quantised, scales) = self.quantised(name, TABLE_REACH)?;
        Ok(Table { quantised, zero: ZERO.into(), scales })
    }

    /// PyTorch keeps each column as a row.
    fn dense(&mut self, names: &[String]) -> Result<Dense, Error> {
        let (mut columns, mut scales, mut biases) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            let (bytes, own) = self.quantised(name, DENSE_REACH)?;
            columns.extend(bytes.into_iter().map(|it| it.wrapping_sub(ZERO).cast_signed()));
            scales.extend(own);
            biases.extend(self.floats(&format!("{name}.bias"))?);
        }
        let depth = columns.len() / scales.len().max(1);
        let columns = NdTensorView::try_from_data([scales.len(), depth], &columns[..]).map_err(failed)?;
        Ok(Dense { weights: Multiplier::default().prepack_b(columns.transposed()), scales, biases })
    }
}
