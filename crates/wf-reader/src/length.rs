//! Text that is too long to read. None of it is acted on, since any part might take back what another says.

use wf_engine::{Command, Menu, Question, Reading, Repair};
use wf_lang::{TextKind, Type};

use crate::read::{captured, text_kind, written};

/// Some 2,700 words. More would let one message hold up a worker, or cost as much at an LLM as a whole conversation.
const MAX_MESSAGE_BYTES: usize = 16_000;
/// `Extract` has nobody to ask for less, so it reads whatever an input can hold by default.
const MAX_EXTRACTED_BYTES: usize = 64 << 10;
/// Of an earlier message, no reader is shown more.
pub const MAX_RECALLED_BYTES: usize = 2_000;

/// The reading, if no reader can be given the whole text.
pub(crate) fn reading(menu: &Menu<'_>) -> Option<Reading> {
    let too_long = || vec![Command::Repair(Repair::TooLong)];
    let commands = match menu.question {
        Question::Composition { .. } => return None,
        // The user is asked to choose from the list.
        Question::Description => {
            menu.transcript.lines().any(|it| it.is_users && it.text.len() > MAX_RECALLED_BYTES).then(Vec::new)?
        }
        Question::Extraction(_) if written(menu).len() > MAX_EXTRACTED_BYTES => {
            tracing::warn!("`Extract` has found nothing, because its text is over {} KiB", MAX_EXTRACTED_BYTES >> 10);
            too_long()
        }
        Question::Extraction(_) => return None,
        _ => {
            let text = Some(written(menu)).filter(|it| it.len() > MAX_MESSAGE_BYTES)?;
            let by_pattern = captured::reading(menu, &text).map(|it| it.commands);
            by_pattern.or_else(|| as_prose(menu, &text)).unwrap_or_else(too_long)
        }
    };
    Some(Reading { reader: "parsers".into(), commands, ..Reading::default() })
}

/// The answer to a question for prose is kept whole, and needs no reading.
pub(crate) fn as_prose(menu: &Menu<'_>, text: &str) -> Option<Vec<Command>> {
    let asked: Vec<_> = menu.slots.iter().filter(|it| it.asked.is_some()).collect();
    let ([only], Question::Slots) = (&asked[..], menu.question) else { return None };
    let (ty, value) = (only.slot.ty.required(), text.trim().into());
    let is_prose = matches!(ty, Type::Text(_))
        && !only.slot.chosen
        && text_kind(menu.workflow, only.slot, &menu.wording) == TextKind::Prose;
    (is_prose && ty.decode(&value).is_ok()).then(|| vec![Command::Fill { slot: only.name.clone(), value }])
}
