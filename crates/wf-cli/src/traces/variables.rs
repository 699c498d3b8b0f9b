//! The `OTEL_*` variables, and the forms of their values. The library would fall back on a default where one is wrong.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::RangeInclusive;

use percent_encoding::percent_decode_str;

/// An empty one counts as unset.
pub(super) struct Variables(BTreeMap<String, String>);

#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    name: &'a str,
    pub(super) value: &'a str,
}

impl Variables {
    pub(super) fn of(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let text = |it: OsString| it.to_string_lossy().trim().to_owned();
        let all = environment.into_iter().map(|(name, value)| (text(name), text(value)));
        Self(all.filter(|(name, value)| name.starts_with("OTEL_") && !value.is_empty()).collect())
    }

    pub(super) fn get(&self, name: &str) -> Option<Variable<'_>> {
        self.0.get_key_value(name).map(|(name, value)| Variable { name, value })
    }

    /// The exporter's setting for traces, or else the one for all signals.
    pub(super) fn of_exporter(&self, setting: &str) -> Option<Variable<'_>> {
        let for_traces = self.get(&format!("OTEL_EXPORTER_OTLP_TRACES_{setting}"));
        for_traces.or_else(|| self.get(&format!("OTEL_EXPORTER_OTLP_{setting}")))
    }
}

impl<'a> Variable<'a> {
    /// It leaves out the value, which may be a key.
    pub(super) fn error(self, cause: impl std::fmt::Display) -> String {
        format!("{}: {cause}", self.name)
    }

    pub(super) fn one_of(self, supported: &[&'static str]) -> Result<&'static str, String> {
        let found = supported.iter().copied().find(|it| it.eq_ignore_ascii_case(self.value));
        found.ok_or_else(|| self.error(format!("`{}` is not supported; use {}", self.value, supported.join(" or "))))
    }

    pub(super) fn number(self, range: RangeInclusive<u32>) -> Result<u32, String> {
        let number = self.value.parse().ok().filter(|it| range.contains(it));
        let (least, most) = range.into_inner();
        number.ok_or_else(|| self.error(format!("`{}` is not a whole number from {least} to {most}", self.value)))
    }

    /// What stands between its commas.
    pub(super) fn items(self) -> impl Iterator<Item = Variable<'a>> {
        self.value.split(',').map(str::trim).filter(|it| !it.is_empty()).map(move |value| Self { value, ..self })
    }

    /// As in `a=1,b=two%20words`.
    pub(super) fn pairs(self) -> Result<Vec<(String, String)>, String> {
        let decoded = |text: &str| Some(percent_decode_str(text.trim()).decode_utf8().ok()?.into_owned());
        let pair = |item: Self| {
            let (name, value) = item.value.split_once('=').filter(|(name, _)| !name.is_empty())?;
            decoded(name).zip(decoded(value))
        };
        let pairs: Option<Vec<_>> = self.items().map(pair).collect();
        pairs.ok_or_else(|| self.error("it must be NAME=VALUE pairs between commas, with %2C for a comma in a value"))
    }

    /// The content of the file that it names.
    pub(super) fn file(self) -> Result<Vec<u8>, String> {
        std::fs::read(self.value).map_err(|error| self.error(format!("cannot read {}: {error}", self.value)))
    }
}
