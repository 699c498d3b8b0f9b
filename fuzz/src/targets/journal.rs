//! The bytes as a record on disk, and then as lines:
//!
//! - a [`Record`] as JSON, which is replayed as when a session is loaded;
//! - any other bytes, which choose a change to the session's checkpoint, and then moves.

// The store keeps these private, and its public way to them opens a file for each input.
#[expect(dead_code)]
#[path = "../../../crates/wf-store/src/file/bytes.rs"]
mod bytes;
#[path = "../../../crates/wf-store/src/file/envelope.rs"]
mod envelope;

use crate::conversation::Conversation;
use crate::{Choices, files, lines};
use envelope::{Envelope, input_digest};
use serde_json::json;
use wf_engine::{Follower, Record, Session, Step, Turn};
use wf_lang::Json;
use wf_store::Marks;

const SEQUENCE: u64 = 300;

pub fn run(stored: &[u8]) {
    decode_envelope(stored);
    encode_envelope(stored);
    let mut lines = lines(stored);
    let Some(Ok(first)) = lines.next().map(serde_json::from_slice::<Record>) else { return };
    let workflow = files::workflow(first.workflow.as_bytes());
    let session = first.checkpoint.as_deref().cloned().unwrap_or_default();
    let mut conversation = Conversation::resume(workflow, session, first.standing().cloned().unwrap_or_default());
    if first.checkpoint.is_none() {
        take_record(&mut conversation, first);
    }
    for line in lines {
        if let Ok(record) = serde_json::from_slice(line) {
            take_record(&mut conversation, record);
        } else {
            let mut choices = Choices(line);
            conversation.session = altered(&conversation.session, &mut choices).unwrap_or(conversation.session);
            conversation.play_moves(choices.0);
        }
    }
}

fn take_record(conversation: &mut Conversation, record: Record) {
    Turn::of("session".into(), None, &record.steps);
    if let Err(divergence) =
        Follower::default().replay(conversation.workflow, &mut conversation.session.clone(), &record, 0)
    {
        divergence.to_string();
    }
    // Replay stops at the first difference, and nearly every mutation makes one.
    for Step(event, _) in record.steps {
        conversation.take(event);
    }
}

/// The session with one part of its JSON changed. Mutating the text seldom leaves a checkpoint that can be read.
fn altered(session: &Session, choices: &mut Choices<'_>) -> Option<Session> {
    if choices.0.is_empty() {
        return None;
    }
    let mut checkpoint = serde_json::to_value(session).ok()?;
    let mut places = Vec::new();
    list_places(&checkpoint, String::new(), &mut places);
    let other = checkpoint.pointer(choices.pick(&places)?)?.clone();
    let part = checkpoint.pointer_mut(choices.pick(&places)?)?;
    match (choices.below(4), &mut *part) {
        (0, _) => *part = other,
        (1, Json::Array(elements)) => elements.extend(elements.last().cloned()),
        (_, Json::Array(elements)) => drop(elements.pop()),
        (_, Json::Object(entries)) => drop(entries.remove(&choices.pick(entries.keys())?.clone())),
        (_, Json::Bool(truth)) => *truth = !*truth,
        (1, Json::Number(_)) => {
            *part = choices.pick([json!(u32::MAX), json!(i64::MAX), json!(u64::MAX), json!(i64::MIN)])?
        }
        (_, Json::Number(_) | Json::Null) => *part = json!(choices.below(32)),
        (_, Json::String(text)) => text.truncate(text.floor_char_boundary(choices.below(4))),
    }
    serde_json::from_value(checkpoint).ok()
}

fn list_places(json: &Json, pointer: String, places: &mut Vec<String>) {
    for (index, element) in json.as_array().into_iter().flatten().enumerate() {
        list_places(element, format!("{pointer}/{index}"), places);
    }
    for (key, value) in json.as_object().into_iter().flatten() {
        list_places(value, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), places);
    }
    places.push(pointer);
}

fn decode_envelope(stored: &[u8]) {
    if let Some((envelope, sealed)) = Envelope::decode(SEQUENCE, stored) {
        assert_reads_back(envelope, bytes::unseal(&SEQUENCE.to_be_bytes(), sealed).unwrap_or(sealed));
    }
}

/// Few mutations pass a checksum, so fields are also taken straight from the bytes.
fn encode_envelope(fields: &[u8]) {
    let (&[sequence, position, back, deadline, [flags, status, ..]], _) =
        fields.as_chunks().0.split_first_chunk().unwrap_or((&[[0; 8]; 5], &[]));
    let [sequence, position, back] = [sequence, position, back].map(u64::from_le_bytes);
    let has = |bit: u8| flags & (1 << bit) != 0;
    let session = String::from_utf8_lossy(&fields[..fields.len().min(flags.into())]);
    let deadline = has(0).then_some(i64::from_le_bytes(deadline));
    let marks = Marks { deadline, open_intent: has(1), checkpoint: has(2), status };
    let (previous, input) = (sequence.checked_sub(back), has(3).then(|| input_digest(&session, "id")));
    assert_reads_back(Envelope { sequence, label: session.as_bytes(), position, previous, marks, input }, fields);
}

fn assert_reads_back(envelope: Envelope<'_>, payload: &[u8]) {
    let mut stored = Vec::new();
    envelope.encode(payload, &mut stored);
    let (read, sealed) = Envelope::decode(envelope.sequence, &stored).expect("an intact envelope");
    assert_eq!(read, envelope);
    assert_eq!(bytes::unseal(&envelope.sequence.to_be_bytes(), sealed), Some(payload));
}
