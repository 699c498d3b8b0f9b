//! Whether there is room for a request, and holding that room until its answer has left.

use axum::body::{Body, HttpBody, to_bytes};
use axum::http::request::Parts;
use axum::response::Response;
use bytes::Bytes;
use futures_util::StreamExt;
use wf_runtime::{Code, Error, Excess};

use crate::access::Caller;
use crate::buffers::Reserved;
use crate::seats::{Need, Occupied, Seat};
use crate::visitors::Present;
use crate::{Api, routes};

/// What any request takes, besides its body.
const OVERHEAD_BYTES: usize = 4 << 10;
/// A page of a transcript, and what it is made from.
const TRANSCRIPT_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(crate) struct Room {
    seat: Option<Occupied>,
    buffer: Option<Reserved>,
    _present: Option<Present>,
}

/// An answer that hyper has yet to send.
struct Unsent {
    bytes: Bytes,
    _room: Room,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Api {
    /// `session` is the one that the path names.
    pub(crate) fn find_room(
        &self,
        caller: &Caller,
        operation: &str,
        session: Option<&str>,
        (parts, body): (&Parts, &Body),
    ) -> Result<Room, Error> {
        let _present = match caller {
            Caller::Visitor(address, _) => Some(self.presence.enter(*address)?),
            _ => None,
        };
        let need = match caller {
            _ if operation == routes::EVENTS => Need::Stream,
            Caller::Operator(..) => Need::Operator,
            _ => Need::Request,
        };
        let no_seat = || match need {
            Need::Stream => Error::new(Code::Busy, "the worker has no room for another event stream"),
            _ => self.worker.refuse_as_overloaded("the worker has no room for another request"),
        };
        let seat = parts.extensions.get::<Seat>().map(|it| it.occupy(need).ok_or_else(no_seat)).transpose()?;
        if need != Need::Request {
            return Ok(Room { seat, buffer: None, _present });
        }
        // One that is said to be too long is refused unread.
        let most = self.worker.max_input_bytes();
        let sent = body.size_hint().exact().map_or(most, |it| if it > most as u64 { 0 } else { it as usize });
        let bytes = if operation == routes::TRANSCRIPT { TRANSCRIPT_BYTES } else { OVERHEAD_BYTES + sent };
        let buffer = self.buffers.reserve(session, bytes).map_err(|excess| match excess {
            Excess::Own => Error::new(Code::Busy, "there is no room now for more of this session's requests"),
            Excess::All => self.worker.refuse_as_overloaded("the worker has no memory for another request"),
        })?;
        Ok(Room { seat, buffer: Some(buffer), _present })
    }
}

impl Room {
    pub(crate) async fn hold_for(mut self, response: Response) -> Response {
        let (parts, body) = response.into_parts();
        let body = match body.size_hint().exact() {
            _ if self.seat.is_none() => body,
            Some(_) => {
                let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
                self.buffer.iter_mut().for_each(|it| it.resize(OVERHEAD_BYTES + bytes.len()));
                Bytes::from_owner(Unsent { bytes, _room: self }).into()
            }
            None => Body::from_stream(body.into_data_stream().inspect(move |_| {
                let _room = &self;
            })),
        };
        Response::from_parts(parts, body)
    }
}
