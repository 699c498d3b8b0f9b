//! The fuzz targets, and what they share.

pub mod conversation;
pub mod every_type;
pub mod files;
mod moves;
mod shop;
pub mod targets;

use std::fmt::Debug;
use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Runtime};
use wf_engine::{Menu, Reading};
use wf_reader::{Model, Reader};
// For the store's file that the `journal` target includes.
use wf_store::Marks;

/// Decisions, taken from the fuzzer's bytes.
pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    /// Zero once the bytes have run out.
    pub fn below(&mut self, count: usize) -> usize {
        let mut byte = || self.0.split_off_first().map_or(0, |byte| usize::from(*byte));
        let number = if count > 256 { byte() << 8 | byte() } else { byte() };
        number % count.max(1)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T>(&mut self, among: impl IntoIterator<Item = T>) -> Option<T> {
        let among: Vec<T> = among.into_iter().collect();
        let index = self.below(among.len());
        among.into_iter().nth(index)
    }

    pub fn of<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())]
    }
}

pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == b'\n')
}

#[track_caller]
pub fn assert_survives_json<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let written = serde_json::to_string(value).expect("it can be written");
    let read: T = serde_json::from_str(&written).unwrap_or_else(|error| panic!("{error}: {written}"));
    assert_eq!(&read, value);
}

pub fn read_lexically(menu: &Menu<'_>) -> Reading {
    static READER: LazyLock<Reader> = LazyLock::new(|| Reader::new(Model::Lexical));
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().build().expect("a runtime"));
    RUNTIME.block_on(READER.read(menu))
}
