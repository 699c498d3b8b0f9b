//! Answers about particular items: their specifications, a comparison, or their place in a ranking.

use rusqlite::Connection;
use serde_json::json;
use wf_lang::catalogue::{Catalogue, Facet, Filter, ID, Inquiry, InquiryKind, Lean, NAME};
use wf_lang::{Json, Value};
use wf_reader::Reader;
use wf_text::searchable;

use crate::reviews::Passages;
use crate::table::Table;
use crate::{Error, column, rank};

/// As many as a page can have.
const MAX_ITEMS: usize = 50;
/// Of the items that a name fits, and of those whose reviews are read.
const MAX_NAMED: u32 = 5;

/// An answer that lacks only its quotations.
pub(crate) struct Draft {
    items: Vec<Value>,
    entries: Vec<Json>,
    tested: Vec<String>,
    remarks: Vec<String>,
    passages: Vec<Passages>,
}

fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    if let Some(Value::Text(text)) = item.field(field) { text } else { "" }
}

pub(crate) fn name_of(item: &Value) -> &str {
    text(item, NAME)
}

/// They are read afresh, so an item that has left the catalogue is not among them.
fn items(table: &Table<'_>, inquiry: &Inquiry) -> Result<Vec<(usize, Value)>, Error> {
    let mut found = Vec::new();
    for id in inquiry.ids.iter().take(MAX_ITEMS) {
        found.extend(table.with_id(id)?);
    }
    for name in inquiry.names.iter().take(MAX_NAMED as usize) {
        let mut fitting = table.named(name, MAX_NAMED)?;
        let is_exact = |it: &(usize, Value)| searchable(name_of(&it.1)).ends_with(&searchable(name));
        if fitting.iter().any(is_exact) {
            fitting.retain(is_exact);
        }
        found.extend(fitting);
    }
    Ok(found.iter().enumerate().filter(|(at, it)| !found[..*at].contains(it)).map(|it| it.1.clone()).collect())
}

/// Which item has the best value of the field, if they differ.
fn contrast(field: &Facet, items: &[Value]) -> Option<String> {
    let values: Vec<_> = items.iter().filter_map(|it| Some((it, column::number_of(it, &field.name)?))).collect();
    let (lean, numbers) = (field.prefer?, || values.iter().map(|it| it.1));
    let best = if lean == Lean::Low { numbers().min() } else { numbers().max() }?;
    let leaders: Vec<_> = values.iter().filter(|it| it.1 == best).map(|it| name_of(it.0)).collect();
    (leaders.len() < values.len()).then(|| {
        format!("The {} {}: {} ({}).", lean.superlative(), field.label, leaders.join(" and "), field.show(best))
    })
}

pub(crate) fn answer(table: &Table<'_>, filter: &Filter, inquiry: &Inquiry) -> Result<Draft, Error> {
    let (catalogue, (rows, mut items)): (_, (Vec<_>, Vec<_>)) =
        (table.catalogue, items(table, inquiry)?.into_iter().unzip());
    let is_asked = |field: &&Facet| match inquiry.kind {
        InquiryKind::Why => false,
        InquiryKind::Details | InquiryKind::Compare if inquiry.fields.is_empty() => &*field.name != NAME,
        _ => inquiry.fields.iter().any(|it| *it == *field.name),
    };
    let fields: Vec<_> = catalogue.filterable().filter(is_asked).collect();
    let remarks = match inquiry.kind {
        InquiryKind::Why if !items.is_empty() => rank::explain(catalogue, rank::chosen(catalogue, filter), &items),
        InquiryKind::Compare => fields.iter().filter_map(|it| contrast(it, &items)).collect(),
        _ => vec![],
    };
    // The neighbour was only there to be measured against.
    items.truncate(if inquiry.kind == InquiryKind::Why { 1 } else { MAX_ITEMS });
    let test: Vec<_> =
        catalogue.filterable().filter_map(|it| Some((it, inquiry.test.criteria.get(&it.name)?))).collect();
    let passing = test.iter().map(|it| table.meeting(it.0, it.1)).collect::<Result<Vec<_>, _>>()?;
    let entry = |(item, row): (&Value, usize)| {
        let specs = fields.iter().filter_map(|it| Some(format!("{} {}", it.label, column::show(item, it)?)));
        let lacks = fields.iter().filter(|it| column::show(item, it).is_none()).map(|it| &it.label);
        let is_testable = !test.is_empty() && test.iter().all(|it| column::show(item, it.0).is_some());
        let passes = is_testable.then(|| passing.iter().flatten().all(|it| it.contains(row)));
        json!({
            "name": name_of(item), "specs": specs.collect::<Vec<_>>(), "lacks": lacks.collect::<Vec<_>>(),
            "passes": passes, "reviewed": false, "quotes": [],
        })
    };
    let entries = items.iter().zip(rows).map(entry).collect();
    Ok(Draft { items, entries, tested: test.iter().map(|it| it.1.describe(it.0)).collect(), remarks, passages: vec![] })
}

impl Draft {
    pub(crate) fn consult(
        &mut self,
        reviews: &Connection,
        catalogue: &Catalogue,
        inquiry: &Inquiry,
    ) -> Result<(), Error> {
        let is_wanted = inquiry.opinion && inquiry.kind != InquiryKind::Why || inquiry.kind == InquiryKind::Details;
        for item in self.items.iter().filter(|_| is_wanted).take(MAX_NAMED as usize) {
            self.passages.push(Passages::find(reviews, [text(item, ID), name_of(item)], catalogue, inquiry)?);
        }
        Ok(())
    }

    pub(crate) async fn finish(mut self, reader: &Reader) -> Json {
        for (entry, passages) in self.entries.iter_mut().zip(self.passages) {
            (entry["reviewed"], entry["quotes"]) = (true.into(), passages.quote(reader).await);
        }
        let items: Vec<_> = self.items.iter().map(Value::to_json).collect();
        json!({"items": items, "entries": self.entries, "tested": self.tested, "remarks": self.remarks})
    }
}
