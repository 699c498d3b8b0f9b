//! The messages that need no reader: a bare yes or no, or one value of the type that was asked for.

use wf_engine::{Menu, MenuSlot, Question};
use wf_lang::{Json, Type, Variant, Word};
use wf_text::words::{Kind, Token, joined, tokens, words};

use crate::consent::{Consent, bare_answer};
use crate::lexicon::{Lexicon, scalar};
use crate::read::{as_read, captured};
use crate::{Act, Claim, Given, Proposal, When};

pub(crate) fn proposal(lexicon: &Lexicon, menu: &Menu<'_>) -> Option<Proposal> {
    let text = as_read(menu);
    let said = tokens(&text, 0..text.len());
    let answer = |is_asked| bare_answer(&said, &lexicon.vocabulary, is_asked);
    let consent = Consent::find(lexicon, menu);
    let act = match menu.question {
        Question::Description | Question::Extraction(_) | Question::Composition { .. } => return None,
        Question::Confirm { .. } if consent.as_ref().is_some_and(Consent::is_bare) => Some(Act::Yes),
        Question::Confirm { .. } => answer(false).filter(|is_yes| !is_yes).map(|_| Act::No),
        Question::Proposal(_) => answer(true).map(|is_yes| if is_yes { Act::Yes } else { Act::No }),
        Question::Slots
            if menu.suggestion.is_some()
                && let Some(is_yes) = answer(true) =>
        {
            Some(if is_yes { Act::Yes } else { Act::No })
        }
        Question::Slots => menu.slots.iter().filter(|it| it.asked.is_some()).find_map(|slot| {
            let is_bool = *slot.slot.ty.required() == Type::Bool && slot.asked == Some(0);
            let value = if is_bool { answer(true).map(Json::Bool) } else { whole_value(lexicon, menu, slot, &text) };
            Some(Act::Give(vec![Given { slot: slot.name.clone(), claim: Claim::Parsed(value?) }]))
        }),
        Question::Open { .. } | Question::Listen(_) | Question::Waiting => None,
    };
    // The author has asked that no model has a say in what a pattern with named groups matches.
    let by_pattern =
        || Some(Proposal::of_commands(captured::reading(menu, menu.messages.last()?)?.commands, When::Now));
    // "Write them" may match one, and answers "Shall I write these files?".
    let may_be_consent = consent.is_some_and(|it| !it.has_remarks);
    act.map(|it| Proposal(vec![it])).or_else(|| by_pattern().filter(|_| !may_be_consent))
}

/// Whether the message is nothing but "never mind", "start over" or a call for a person.
pub(crate) fn is_way_out(lexicon: &Lexicon, menu: &Menu<'_>) -> bool {
    let said = lexicon.vocabulary[Word::Polite].removed_from(&words(&as_read(menu)));
    let lists = [Word::Cancel, Word::CancelAll, Word::Person];
    menu.is_about_a_message()
        && !said.is_empty()
        && lists.iter().any(|list| lexicon.vocabulary[*list].leading(&said) == said.len())
}

fn whole_value(lexicon: &Lexicon, menu: &Menu<'_>, slot: &MenuSlot<'_>, text: &str) -> Option<Json> {
    let without_courtesies = |tokens: &[Token]| {
        let words: Vec<Token> = tokens.iter().filter(|it| it.kind != Kind::Break || it.word == "?").cloned().collect();
        joined(&lexicon.vocabulary[Word::Polite].removed_from(&words))
    };
    let said = without_courtesies(&tokens(text, 0..text.len()));
    if let Some(offered) = slot.offered {
        let shown = offered.shown();
        let named = shown.iter().filter(|it| {
            [Some(&*it.label), it.value.as_str()].into_iter().flatten().any(|text| joined(&words(text)) == said)
        });
        // A number that is also a word of some label may be a size.
        let is_in_label = shown.iter().any(|it| words(&it.label).iter().any(|word| word.word == said));
        let numbered = said.parse::<usize>().ok().filter(|_| !is_in_label).and_then(|it| shown.get(it.checked_sub(1)?));
        let fitting: Vec<_> = named.chain(numbered).collect();
        return if let [only] = fitting[..] { Some(only.value.clone()) } else { None };
    }
    let value = match scalar(&slot.slot.ty) {
        Type::Enum(labels) => {
            let is_said = |it: &&Variant| [&*it.name, &it.label()].iter().any(|text| joined(&words(text)) == said);
            Json::from(&*labels.variants.iter().find(is_said)?.name)
        }
        // Among several slots, a value's type has to tell which it is for.
        ty if menu.slots.iter().filter(|it| it.asked.is_some() && scalar(&it.slot.ty) == ty).count() > 1 => {
            return None;
        }
        ty => {
            let [find] = <[_; 1]>::try_from(lexicon.find(menu, text, ty, true)).ok()?;
            let around = [tokens(text, 0..find.range.start), tokens(text, find.range.end..text.len())].concat();
            find.value.ok().filter(|it| without_courtesies(&around).is_empty() && ty.decode(it).is_ok())?
        }
    };
    Some(if matches!(slot.slot.ty.required(), Type::List(_)) { Json::Array(vec![value]) } else { value })
}
