//! Reads the value on either side of a word such as "to" or "under".
//!
//! The finders refuse a value that is part of a range, so each end is cut out and read by itself.

use std::ops::Range;

use wf_engine::Doubt;
use wf_lang::Type;

use crate::parse::date::{Lean, leans};
use crate::parse::points::{Point, points};
use crate::parse::tokens::{Tokens, back};
use crate::parse::{Setting, currency};

/// How many tokens are cut out, which keeps the search linear. A longer end is not read.
const WINDOW: usize = 24;

pub(super) struct End {
    pub value: Result<Point, Doubt>,
    pub tokens: Range<usize>,
    pub is_distinctive: bool,
}

pub(super) struct Ends<'a> {
    pub t: Tokens<'a>,
    pub ty: &'a Type,
    text: &'a str,
    setting: Setting,
    leans: Vec<Lean>,
}

impl<'a> Ends<'a> {
    pub(super) fn new(text: &'a str, ty: &'a Type, setting: Setting) -> Self {
        let t = Tokens::in_locale(text, setting.locale);
        Ends { leans: leans(&t), t, ty, text, setting }
    }

    /// A time of day is compared in the same words.
    pub(super) fn is_date(&self) -> bool {
        matches!(self.ty, Type::Date(_) | Type::Time)
    }

    pub(super) fn lean(&self, at: usize) -> Lean {
        self.leans.get(at).copied().unwrap_or(Lean::Neither)
    }

    pub(super) fn text(&self, tokens: Range<usize>) -> &'a str {
        &self.text[self.t.bytes(tokens)]
    }

    /// The text of these tokens, with the space before them.
    pub(super) fn spaced(&self, tokens: Range<usize>) -> String {
        let space = if tokens.is_empty() || self.t.glued(tokens.start) { "" } else { " " };
        format!("{space}{}", self.text(tokens))
    }

    /// The value that starts at `at`, after words such as "about", when `prefix` is put before it.
    pub(super) fn starting(&self, at: usize, prefix: &str, lean: Lean) -> Option<End> {
        let t = &self.t;
        let first = t.skip(t.skip(at, &["of", "is", ":"]), &["about", "around", "roughly", "approximately", "like"]);
        let limit = t.len().min(first + WINDOW);
        let cut = format!("{prefix}{}", self.text(first..limit));
        let find = points(&cut, self.ty, self.setting, Some(lean)).into_iter().next()?;
        let end = t.covering(&(0..(t.bytes(first..limit).start + find.range.end).checked_sub(prefix.len())?)).end;
        let leads = matches!(cut[..find.range.start].trim(), "" | "the" | "The") && end > first;
        let end = End { value: find.value, tokens: first..end, is_distinctive: find.is_distinctive };
        (leads && (end.tokens.end < limit || limit == t.len()) && self.fits(&end)).then_some(end)
    }

    /// The value that ends before token `at`, when `suffix` is put after it. It starts at `floor` or later.
    pub(super) fn ending(&self, at: usize, floor: usize, suffix: &str, lean: Lean) -> Option<End> {
        let first = at.saturating_sub(WINDOW).max(floor);
        let own = self.t.bytes(first..at);
        let cut = format!("{}{suffix}", self.text.get(own.clone()).filter(|_| first < at)?);
        let find = points(&cut, self.ty, self.setting, Some(lean)).pop()?;
        let start = self.t.covering(&(own.start + find.range.start..own.end)).start;
        // A plain number leaves the unit after it out of its find.
        let is_plain = matches!(self.ty, Type::Int(_) | Type::Decimal(_)) && self.ty.unit().is_none();
        let closes = find.range.end == cut.len() || (is_plain && find.range.end >= own.len());
        let end = End { value: find.value, tokens: start..at, is_distinctive: find.is_distinctive };
        (closes && start < at && (start > first || first == floor) && self.fits(&end)).then_some(end)
    }

    /// The "now" of "between now and Friday", if it ends before token `at`.
    pub(super) fn now(&self, at: usize) -> Option<End> {
        if !self.is_date() || self.t.get(back(at, 1)) != "now" || !matches!(self.t.get(back(at, 2)), "between" | "from")
        {
            return None;
        }
        let today = points("today", self.ty, self.setting, None).pop()?;
        Some(End { value: today.value, tokens: at - 1..at, is_distinctive: false })
    }

    /// "At least 2 bedrooms" is no price, and "under 500 dollars" no count.
    pub(super) fn fits(&self, end: &End) -> bool {
        let (t, Range { start, end: next }) = (&self.t, end.tokens.clone());
        let is_money = currency::is_mark(t, next) || currency::is_sign(t, back(start, 1));
        match self.ty {
            Type::Money(..) => end.is_distinctive || !t.is_counted(t.skip_hyphen(next)),
            Type::Int(_) | Type::Decimal(_) if self.ty.unit().is_none() => !is_money,
            // A quantity of something else bounds something else.
            Type::Int(_) | Type::Decimal(_) => end.value.is_ok() || end.is_distinctive,
            _ => true,
        }
    }
}
