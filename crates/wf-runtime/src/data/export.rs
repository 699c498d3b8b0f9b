//! Sessions out of the journal, as JSON Lines.

use wf_history::ExportWriter;

use super::select::{Cursor, Selection};
use crate::restores::unmark_export;
use crate::{Code, Error, Worker};

const PIECE_BYTES: usize = 64 << 10;

/// Each session is whole as of the moment when it is read.
pub struct Export {
    worker: Worker,
    cursor: Cursor,
    /// `None` after the last line.
    writer: Option<ExportWriter>,
    piece: Vec<u8>,
}

impl Worker {
    pub async fn export(&self, selection: Selection) -> Result<Export, Error> {
        let (cursor, mut piece) = (Cursor::over(&self.parts, selection).await?, Vec::new());
        Ok(Export { worker: self.clone(), cursor, writer: Some(ExportWriter::begin(&mut piece)), piece })
    }
}

impl Export {
    /// Some whole lines, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let parts = &self.worker.parts;
        while let Some(writer) = self.writer.as_mut().filter(|_| self.piece.len() < PIECE_BYTES) {
            let Some(session) = self.cursor.next(parts).await? else {
                writer.end(std::mem::take(&mut self.cursor.left_out), &mut self.piece);
                self.writer = None;
                break;
            };
            match parts.journal.recording(&session).await {
                Ok(mut recording) => {
                    unmark_export(&mut recording);
                    writer.session(&recording, &mut self.piece)
                }
                Err(Error { code: Code::SessionDamaged, message, .. }) => {
                    writer.damaged(session, message, &mut self.piece)
                }
                // It was erased meanwhile.
                Err(error) if error.code == Code::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Some(std::mem::take(&mut self.piece)).filter(|piece| !piece.is_empty()))
    }
}
