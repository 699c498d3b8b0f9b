//! A provider's key. It cannot be printed, and it is taken out of whatever a server sends back.

use reqwest::header::HeaderValue;

/// A run of this many of the key's characters is treated as the key: servers echo a key's ends around a mask.
const FRAGMENT: usize = 8;
/// Shorter keys are placeholders for local servers, such as `ollama` or `none`, and would match ordinary words.
const SHORTEST_SECRET: usize = 8;

#[derive(Default)]
pub(super) struct Secret(String);

impl Secret {
    /// `None` if it cannot be sent in a header.
    pub(super) fn new(key: &str) -> Option<Self> {
        let key = key.trim();
        key.bytes().all(|it| it.is_ascii_graphic()).then(|| Self(key.to_owned()))
    }

    /// `None` if there is no key.
    pub(super) fn header(&self, prefix: &str) -> Option<HeaderValue> {
        let mut value = HeaderValue::from_str(&format!("{prefix}{}", self.0)).ok().filter(|_| !self.0.is_empty())?;
        value.set_sensitive(true);
        Some(value)
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.0.len() >= SHORTEST_SECRET && text.contains(&self.0)
    }

    pub(super) fn scrub(&self, text: &str) -> String {
        let mut is_hidden = vec![false; text.len()];
        let is_fragment = |run: &[u8]| self.0.as_bytes().windows(FRAGMENT).any(|it| it.eq_ignore_ascii_case(run));
        for (at, _) in text.as_bytes().windows(FRAGMENT).enumerate().filter(|it| is_fragment(it.1)) {
            is_hidden[at..at + FRAGMENT].fill(true);
        }
        let mut scrubbed = String::new();
        for (at, c) in text.char_indices() {
            match is_hidden[at] {
                false => scrubbed.push(c),
                true if at == 0 || !is_hidden[at - 1] => scrubbed.push_str("[key]"),
                true => {}
            }
        }
        scrubbed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_taken_out_whole_and_in_part() {
        let key = Secret::new(" sk-live-0123456789abcdef\n").unwrap();
        assert_eq!(key.scrub("é sk-live-0123456789ABCDEF é"), "é [key] é");
        assert_eq!(key.scrub("sk-live-01****89abcdef"), "[key]****[key]");
        assert_eq!(Secret::default().scrub("nothing to hide"), "nothing to hide");
        assert!(Secret::new("two words").is_none());
    }
}
