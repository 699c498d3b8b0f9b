//! Whose field a name is. A record literal has no type's name, and takes that of the record which it is used as.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Kind, Seen, Symbol};
use crate::{Name, Record, Type};

/// By address. What was seen holds on to every record, so that no address is used twice.
#[derive(Default)]
pub(super) struct Records(HashMap<*const Record, Name>);

type Pair<'a> = (&'a Arc<Record>, &'a Arc<Record>);

fn pair_up<'a>(found: &'a Type, wanted: &'a Type, pairs: &mut Vec<Pair<'a>>) {
    match (found.required(), wanted.required()) {
        (Type::List(found), Type::List(wanted)) | (Type::Map(found), Type::Map(wanted)) => {
            pair_up(found, wanted, pairs)
        }
        (Type::Record(found), Type::Record(wanted)) if found.name.is_none() || wanted.name.is_none() => {
            pairs.extend([(found, wanted), (wanted, found)]);
            for (name, field) in found.fields.iter().filter(|_| !Arc::ptr_eq(found, wanted)) {
                if let Some(other) = wanted.fields.get(name) {
                    pair_up(&field.ty, &other.ty, pairs);
                }
            }
        }
        _ => {}
    }
}

impl Records {
    pub(super) fn of(seen: &[Seen]) -> Self {
        let mut pairs = Vec::new();
        for it in seen {
            if let Seen::Fits(found, wanted) = it {
                pair_up(found, wanted, &mut pairs);
            }
        }
        let (mut alike, mut waiting) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (one, other) in pairs.into_iter().filter(|(_, other)| other.name.is_none()) {
            match &one.name {
                Some(name) => waiting.push((Arc::as_ptr(other), name.clone())),
                None => alike.entry(Arc::as_ptr(one)).or_default().push(Arc::as_ptr(other)),
            }
        }
        let mut names = HashMap::new();
        while let Some((record, name)) = waiting.pop() {
            waiting.extend(alike.remove(&record).into_iter().flatten().map(|other| (other, name.clone())));
            names.entry(record).or_insert(name);
        }
        Self(names)
    }

    pub(super) fn field(&self, record: &Type, name: &str) -> Symbol {
        let owner = match record {
            Type::Record(record) => record.name.as_ref().or_else(|| self.0.get(&Arc::as_ptr(record))),
            _ => None,
        };
        match owner.map(|owner| (owner, crate::workflow::tool_of_call(owner))) {
            Some((_, Some(tool))) => Symbol::new(Kind::Parameter, tool, name),
            Some((owner, None)) => Symbol::new(Kind::Field, owner, name),
            None => Symbol::new(Kind::Undeclared, "", name),
        }
    }
}
