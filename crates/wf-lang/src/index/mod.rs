//! Where each name of a workflow is declared and used, as the compiler resolves it. It is for editors, so it is also
//! made of a workflow that has errors.

mod declared;
mod keywords;
mod placed;
mod records;
mod states;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use crate::compile::{catalogue_types, inspect};
use crate::expr::Typed;
pub use crate::syntax::mend::tokens;
use crate::{Name, Origin, Span, Type};
pub(crate) use declared::Declared;
pub use keywords::{built_in_functions, built_in_types, fields_of, kinds_in};

/// Where an expression has this name, the compiler notes in [`Index::at_cursor`] what could stand in its place.
pub const CURSOR: &str = "wf_cursor_";

#[derive(Debug, Default)]
pub struct Index {
    /// The text of each file that was read, by its path from the root file's folder.
    pub files: BTreeMap<Name, Arc<str>>,
    /// In the order of their places. One place can mention several symbols, as an entry of `pass` does.
    pub mentions: Vec<Mention>,
    /// False if some file could not be read or parsed, so that all of its names are missing.
    pub is_whole: bool,
    pub at_cursor: Option<Vec<Offer>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Type,
    /// Of the record type that owns it.
    Field,
    /// A value of the enum that owns it.
    Variant,
    Definition,
    /// Of the function that owns it.
    Argument,
    Tool,
    /// Of the tool that owns it.
    Parameter,
    Flow,
    /// Of the flow that owns it.
    State,
    /// It has no owner: answers pass from flow to flow by name, so all slots of one name are one symbol.
    Slot,
    /// A parameter of the flow that owns it, or a name that one of its states makes.
    Value,
    Session,
    /// Of one rule.
    Given,
    /// The variable of a function such as `map`, or of a template's loop.
    Local,
    /// One of a rule's `holds`.
    Condition,
    View,
    Signal,
    Schedule,
    Agent,
    Database,
    Service,
    Server,
    Folder,
    Memory,
    Catalogue,
    Answer,
    /// What no file declares, such as `today`, `it` or the fields of what `zip` gives.
    Undeclared,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    pub kind: Kind,
    /// Empty if the name means the same everywhere. For a rule's name or a local one, it tells a place.
    pub owner: Name,
    pub name: Name,
}

impl Symbol {
    pub fn new(kind: Kind, owner: &str, name: &str) -> Self {
        Self { kind, owner: owner.into(), name: name.into() }
    }
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub file: Name,
    /// The bytes of the name in [`Index::files`].
    pub range: Range<usize>,
    pub symbol: Symbol,
    pub role: Role,
    pub held: Option<Held>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// With the bytes of the whole declaration.
    Declares(Range<usize>),
    /// A state puts a value in it.
    Fills,
    Uses,
}

/// What a name holds at one place.
#[derive(Clone, Debug)]
pub struct Held {
    pub ty: Type,
    /// Only in a flow, and only where no error hides it.
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug)]
pub struct Offer {
    /// `Field`, `Variant`, or else `Value`.
    pub kind: Kind,
    pub name: Name,
    pub ty: Type,
}

/// What the compiler notes while it types expressions.
pub(crate) enum Seen {
    Name {
        span: Span,
        name: Name,
        binding: Binding,
        held: Held,
    },
    Field {
        span: Span,
        name: Name,
        record: Type,
        held: Held,
    },
    /// A local name, which is declared before the span.
    Bound {
        span: Span,
        name: Name,
        held: Held,
    },
    /// Its name is somewhere in the span.
    Symbol(Span, Symbol),
    Filled {
        state: Span,
        name: Name,
        held: Held,
    },
    /// A record literal, with the span of each field's value.
    Record(Type, Vec<(Name, Span)>),
    /// A value of the first type is taken as one of the second.
    Fits(Type, Type),
    /// A template, the copy of it that is a key in a translation, and what that key has.
    Translated {
        original: Span,
        key: Span,
        text: Span,
    },
    Cursor(Vec<Offer>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binding {
    Local,
    /// By the flow, rule, function or tool that the expression stands in.
    Around,
    Definition,
}

impl Held {
    pub(crate) fn new(typed: &Typed, is_sure: bool) -> Self {
        Self { ty: typed.ty.clone(), origin: is_sure.then_some(typed.origin) }
    }
}
