//! A file's bytes as UTF-8 with Unix line ends.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read, Seek};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;

/// Of one row. It also bounds what an unclosed quote can swallow.
const MAX_ROW_BYTES: u64 = 1 << 20;
const BUFFER_BYTES: usize = 64 << 10;

pub(super) fn encoding(input: &mut (impl Read + Seek)) -> Result<&'static Encoding, Error> {
    input.rewind()?;
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    match input.fill_buf()? {
        start
            if let Some((encoding, _)) = Encoding::for_bom(start)
                && encoding != UTF_8 =>
        {
            return Ok(encoding);
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] | [0x1f, 0x8b, ..] => {
            return Err(Error::Unfit("it is a workbook or an archive; save it as CSV, TSV, JSON or JSON Lines".into()));
        }
        [1..=255, 0, 1..=255, 0, ..] => return Ok(UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => return Ok(UTF_16BE),
        _ => {}
    }
    let (mut piece, mut line, mut has_utf_8, mut first_other) = (Vec::new(), 1_u64, false, None);
    while input.by_ref().take(2 * MAX_ROW_BYTES).read_until(b'\n', &mut piece)? > 0 {
        // A piece that was cut short may end within a character, which then begins the next.
        let cut = std::str::from_utf8(&piece).err().filter(|it| it.error_len().is_none() && it.valid_up_to() > 0);
        let end = cut.map_or(piece.len(), |it| it.valid_up_to());
        match std::str::from_utf8(&piece[..end]) {
            Ok(text) => has_utf_8 |= !text.is_ascii(),
            Err(_) => first_other = first_other.or(Some(line)),
        }
        line += u64::from(piece.ends_with(b"\n"));
        piece.drain(..end);
    }
    match first_other.or((!piece.is_empty()).then_some(line)) {
        Some(line) if has_utf_8 => {
            Err(Error::Unfit(format!("line {line} is not UTF-8, and others are; save it in one encoding")))
        }
        Some(_) => Ok(WINDOWS_1252),
        None => Ok(UTF_8),
    }
}

/// How far the text has been read, and where the last row ended.
#[derive(Default)]
pub(super) struct Gauge {
    read: Cell<u64>,
    row_end: Cell<u64>,
}

impl Gauge {
    /// Gives the offset.
    pub(super) fn end_row(&self) -> u64 {
        self.row_end.set(self.read.get());
        self.read.get()
    }
}

struct Lines<'a, R> {
    decoded: R,
    gauge: &'a Gauge,
    is_after_return: bool,
}

pub(super) fn open<'a>(
    input: &'a mut (impl Read + Seek),
    encoding: &'static Encoding,
    gauge: &'a Gauge,
) -> io::Result<impl BufRead + 'a> {
    input.rewind()?;
    let decoded =
        DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).strip_bom(true).build(input);
    Ok(BufReader::with_capacity(BUFFER_BYTES, Lines { decoded, gauge, is_after_return: false }))
}

impl<R: Read> Read for Lines<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.gauge.read.get() - self.gauge.row_end.get() > MAX_ROW_BYTES {
            return Err(io::Error::other("a row is longer than 1 MiB; is a quote left open?"));
        }
        loop {
            let (count, mut kept) = (self.decoded.read(buffer)?, 0);
            for at in 0..count {
                let byte = buffer[at];
                if !(std::mem::replace(&mut self.is_after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || count == 0 {
                self.gauge.read.set(self.gauge.read.get() + count as u64);
                return Ok(kept);
            }
        }
    }
}
