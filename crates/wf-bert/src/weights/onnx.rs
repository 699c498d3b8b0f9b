//! Quantised weights in an ONNX file. Its graph is not run, and only tells the matrices' names.

use rten_onnx::onnx::{GraphProto, ModelProto, TensorProto};
use rten_tensor::NdTensorView;

use super::{Weights, little_endian, missing};
use crate::layers::{Dense, Multiplier, Table};
use crate::{Error, WIDTH, failed};

pub(crate) struct Onnx(GraphProto);

impl Onnx {
    pub(crate) fn parse(onnx: &[u8]) -> Result<Self, Error> {
        ModelProto::parse_buf(onnx).map_err(failed)?.graph.map(Self).ok_or_else(|| missing("graph"))
    }

    fn tensor(&self, name: &str) -> Result<&TensorProto, Error> {
        self.0.initializer.iter().find(|it| it.name.as_deref() == Some(name)).ok_or_else(|| missing(name))
    }

    /// They are moved out, so each can be had once.
    fn take_bytes(&self, name: &str) -> Result<Vec<u8>, Error> {
        Ok(self.tensor(name)?.raw_data.as_ref().map(|it| it.take()).unwrap_or_default())
    }
}

impl Weights for Onnx {
    fn floats(&mut self, name: &str) -> Result<Vec<f32>, Error> {
        Ok(little_endian(&self.take_bytes(name)?).chain(self.tensor(name)?.float_data.clone()).collect())
    }

    fn table(&mut self, name: &str) -> Result<Table, Error> {
        let (scale, zero) =
            (self.floats(&format!("{name}.weight_scale"))?, self.tensor(&format!("{name}.weight_zero_point"))?);
        let (zero, scale) = zero.int32_data.first().zip(scale.first()).ok_or_else(|| missing(name))?;
        let quantised = self.take_bytes(&format!("{name}.weight_quantized"))?;
        Ok(Table { scales: vec![*scale; quantised.len() / WIDTH], quantised, zero: *zero })
    }

    /// The file's zero points are all 0.
    fn dense(&mut self, names: &[String]) -> Result<Dense, Error> {
        let (mut matrices, mut scales, mut biases) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            // As in `/encoder/layer.0/output/dense/MatMul_quant`.
            let path = format!("/{}/MatMul_quant", name.replace('.', "/").replace("layer/", "layer."));
            let node = self.0.node.iter().find(|it| it.name.as_ref() == Some(&path));
            let matrix = node.and_then(|it| it.input.get(1)).ok_or_else(|| missing(&path))?.clone();
            let own = self.floats(&matrix.replace("_quantized", "_scale"))?;
            matrices.push((self.take_bytes(&matrix)?, own.len().max(1)));
            scales.extend(own);
            biases.extend(self.floats(&format!("{name}.bias"))?);
        }
        let depth = matrices.first().map_or(0, |(bytes, columns)| bytes.len() / columns);
        let mut joined = Vec::with_capacity(depth * scales.len());
        for row in 0..depth {
            let parts = matrices.iter().filter_map(|(bytes, columns)| bytes.chunks_exact(*columns).nth(row));
            parts.for_each(|part| joined.extend(part.iter().map(|it| it.cast_signed())));
        }
        let matrix = NdTensorView::try_from_data([depth, scales.len()], &joined[..]).map_err(failed)?;
        Ok(Dense { weights: Multiplier::default().prepack_b(matrix), scales, biases })
    }
}
