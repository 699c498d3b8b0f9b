//! Email addresses as people type them.

use super::Found;
use super::tokens::is_common;

/// Finds addresses and puts them in lower case. Punctuation around one, and a space beside its "@", are dropped.
pub(crate) fn emails(text: &str) -> Vec<Found<String>> {
    let mut found: Vec<Found<String>> = Vec::new();
    for (at, _) in text.match_indices('@') {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let (left, right) = (before.strip_suffix(' ').unwrap_or(before), after.strip_prefix(' ').unwrap_or(after));
        let (Some(name), Some(domain)) = (name(left), domain(right)) else { continue };
        let range = left.len() - name.len()..text.len() - right.len() + domain.len();
        let name = name.to_lowercase();
        // In "bought it @ shop.com" the sign means "at".
        let prose =
            left.len() < before.len() && (is_common(&name) || name.ends_with("'s") || domain.starts_with("www."));
        if !prose && found.last().is_none_or(|last| last.range.end <= range.start) {
            found.push(Found { value: format!("{name}@{}", domain.to_lowercase()), range });
        }
    }
    found
}

/// The part before the "@", which ends `text`.
fn name(text: &str) -> Option<&str> {
    let outside = text.trim_end_matches(|c: char| c.is_alphanumeric() || "._%+-'&".contains(c));
    let run = &text[outside.len()..];
    let name = run.rsplit("...").next()?.trim_start_matches(['.', '\'', '-', '&']);
    // The tail of an address that we cannot read is somebody else's address.
    let cut = name.len() == run.len()
        && (outside.ends_with('@')
            || outside
                .strip_suffix(['!', '#', '$', '*', '^', '~'])
                .is_some_and(|rest| rest.ends_with(char::is_alphanumeric)));
    let valid = (1..=64).contains(&name.len()) && !name.ends_with('.') && !name.contains("..");
    (valid && !cut).then_some(name)
}

/// The part after the "@", which starts `text`.
fn domain(text: &str) -> Option<&str> {
    let outside = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '.' || c == '-');
    let run = &text[..text.len() - outside.len()];
    if outside.starts_with('@') || outside.strip_prefix('_').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    {
        return None;
    }
    let mut domain = run.split("..").next()?.trim_end_matches(['.', '-']);
    // The next sentence may follow with no space: "ana@x.com.Thanks", "ana@x.com-thanks".
    if let Some((rest, word)) = domain.rsplit_once(['.', '-'])
        && let Some((_, ending)) = rest.trim_end_matches('-').rsplit_once('.')
        && ["com", "org", "net", "edu", "gov"].iter().any(|known| known.eq_ignore_ascii_case(ending))
        && (word.len() != 2 || domain[rest.len()..].starts_with('-'))
    {
        domain = rest.trim_end_matches('-');
    }
    let (_, ending) = domain.rsplit_once('.')?;
    let label = |label: &str| (1..=63).contains(&label.len()) && !label.starts_with('-') && !label.ends_with('-');
    let ending = ending.len() >= 2 && (ending.chars().all(char::is_alphabetic) || ending.starts_with("xn--"));
    (ending && domain.len() <= 253 && domain.split('.').all(label)).then_some(domain)
}
