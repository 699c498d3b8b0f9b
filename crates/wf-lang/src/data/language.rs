//! The language of a session or a translation.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use icu_locale::subtags::{self, Region, Script, language};
use icu_locale::{LanguageIdentifier, LocaleExpander};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Locale, style};

/// The most that BCP 47 asks a program to take.
const MAX_TAG_BYTES: usize = 35;

/// A BCP 47 tag such as `es` or `fr-CA`, without its variants and extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Language {
    primary: subtags::Language,
    script: Option<Script>,
    region: Option<Region>,
}

impl Language {
    pub(crate) const ENGLISH: Self = Self::of(language!("en"));

    pub(crate) const fn of(primary: subtags::Language) -> Self {
        Self { primary, script: None, region: None }
    }

    /// `es` for `es-MX`.
    pub fn primary(self) -> Self {
        Self::of(self.primary)
    }

    pub(crate) fn has_region(self) -> bool {
        self.region.is_some()
    }

    /// Takes the locale's region, unless it has one.
    pub(crate) fn within(self, locale: Option<Locale>) -> Self {
        Self { region: self.region.or_else(|| locale?.region().parse().ok()), ..self }
    }

    /// How its users write numbers and dates, which has to be how they are printed to them. `None` for an area such as
    /// Latin America.
    pub(crate) fn locale(self) -> Option<Locale> {
        let mut likely = self.identifier();
        LocaleExpander::new_common().maximize(&mut likely);
        let locale = Locale::parse(&format!("{}-{}", self.primary, likely.region?))?;
        // CLDR has no German of the United States, and prints it as that of Germany.
        if self.has_region() && locale.decimal_mark().is_some_and(|mark| !style::prints_decimals_with(mark, self)) {
            return self.primary().locale();
        }
        Some(if self.primary() == Self::ENGLISH { locale } else { locale.beyond_english() })
    }

    pub(super) fn identifier(self) -> LanguageIdentifier {
        (self.primary, self.script, self.region).into()
    }
}

impl FromStr for Language {
    type Err = String;

    fn from_str(tag: &str) -> Result<Self, String> {
        let parsed = (tag.len() <= MAX_TAG_BYTES).then(|| tag.trim().replace('_', "-").parse::<icu_locale::Locale>());
        match parsed {
            Some(Ok(icu_locale::Locale { id, .. })) => {
                Ok(Self { primary: id.language, script: id.script, region: id.region })
            }
            _ => Err("this is not a language tag, such as \"es\" or \"fr-CA\"".into()),
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identifier().fmt(f)
    }
}

impl Serialize for Language {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Language {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Language {
    fn schema_name() -> Cow<'static, str> {
        "Language".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "maxLength": MAX_TAG_BYTES})
    }
}
