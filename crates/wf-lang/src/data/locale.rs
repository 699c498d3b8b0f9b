//! Where a workflow's users write from, as far as it changes what their words mean.

/// A language and a region, such as `en-GB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locale {
    region: [u8; 2],
}

impl Locale {
    pub(crate) fn parse(tag: &str) -> Option<Self> {
        let (language, region) = tag.split_once(['-', '_'])?;
        let region: [u8; 2] = region.as_bytes().try_into().ok()?;
        let is_language = (2..=3).contains(&language.len()) && language.bytes().all(|it| it.is_ascii_alphabetic());
        (is_language && region.iter().all(u8::is_ascii_alphabetic))
            .then(|| Self { region: region.map(|it| it.to_ascii_uppercase()) })
    }

    /// Whether 03/04 is in March.
    pub fn puts_month_first(self) -> bool {
        &self.region == b"US"
    }
}
