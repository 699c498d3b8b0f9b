//! What the benchmarks' programs share.

use wf_reader::Model;

/// The model that `--model` names.
pub fn model(name: &str) -> Model {
    match name {
        "lexical" => Model::Lexical,
        _ => Model::Embedded { folder: None, endpoint: std::env::var("HF_ENDPOINT").ok() },
    }
}
