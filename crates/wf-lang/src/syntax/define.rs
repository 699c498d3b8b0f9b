//! Constants, tables and functions as they are written.

use serde::{Deserialize, Deserializer, de::Error};

use super::spanned::{parse, raw};
use super::{Item, Span, Table, Text};

#[derive(Debug, Deserialize)]
#[serde(rename = "kind of definition", deny_unknown_fields)]
pub(crate) enum Define {
    Constant {
        #[serde(rename = "type")]
        ty: Text,
        is: Text,
    },
    Table {
        by: Vec<Text>,
        #[serde(rename = "type")]
        ty: Option<Text>,
        rows: Item<Cells>,
    },
    Function {
        #[serde(default)]
        args: Table<Text>,
        returns: Option<Text>,
        is: Text,
    },
}

/// A table's rows, or one row, or one cell.
#[derive(Debug)]
pub(crate) enum Cells {
    Named(Table<Cells>),
    InOrder(Vec<Item<Cells>>),
    Text(Text),
    /// A number, `true` or `false`.
    Bare(Text),
}

impl<'de> Deserialize<'de> for Cells {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = raw(deserializer)?;
        let cells = match source.chars().next() {
            Some('{') => parse(source).map(Cells::Named),
            Some('[') => parse(source).map(Cells::InOrder),
            Some('"') => parse(source).map(Cells::Text),
            _ => Ok(Cells::Bare(Text { value: source.to_owned(), span: Span::of(source) })),
        };
        cells.map_err(|_| D::Error::custom("expected rows as `{\"name\": …}` or `[…]`"))
    }
}
