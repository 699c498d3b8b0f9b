//! An author's names, as a reader would say them.

use wf_lang::{Expr, ExprKind, Name, Party, Slot, Template, Type};

/// Common names that do not follow "the" well.
const NO_NOUNS: [&str; 15] = [
    "it", "own", "paid", "said", "due", "before", "after", "first", "last", "old", "new", "present", "to", "from",
    "more",
];

/// `order_id` as "order ID".
pub(crate) fn spoken(name: &str) -> String {
    let word = |word| match word {
        "id" => "ID",
        "ids" => "IDs",
        word => word,
    };
    name.split('_').filter(|it| !it.is_empty()).map(word).collect::<Vec<_>>().join(" ")
}

pub(crate) fn quoted(name: &str) -> String {
    format!("“{}”", spoken(name))
}

pub(crate) fn party(party: &Party) -> String {
    match party {
        Party::User => "the user".into(),
        Party::Role(role) => format!("a person with the role {}", quoted(role)),
    }
}

fn is_noun(name: &str) -> bool {
    name.chars().count() > 1 && !NO_NOUNS.contains(&name) && !name.ends_with("ed")
}

/// `PaymentMethod` as "payment method", if the type is a declared record.
fn kind(ty: Option<&Type>) -> Option<String> {
    let Type::Record(record) = ty?.required() else { return None };
    let mut words = String::new();
    for c in record.name.as_ref().filter(|it| wf_lang::is_name(it))?.chars() {
        if c.is_uppercase() {
            words.push('_');
        }
        words.extend(c.to_lowercase());
    }
    Some(spoken(&words))
}

pub(crate) fn of_value(name: &str, ty: Option<&Type>) -> Name {
    let words = spoken(name);
    let noun = match (ty.map(Type::required), kind(ty)) {
        (Some(Type::Bool), _) => format!("the flag “{words}”"),
        (Some(Type::List(_)), _) if !name.ends_with('s') => format!("the list “{words}”"),
        // "The user" is the person in the conversation.
        (Some(Type::Record(_)), _) if name == "user" => "the user record".into(),
        _ if name == "user" => "the value “user”".into(),
        (_, Some(kind)) if !words.contains(&kind) => format!("the {kind} “{words}”"),
        _ if is_noun(name) => format!("the {words}"),
        (Some(Type::Money(..)), _) => format!("the amount “{words}”"),
        _ => format!("the value “{words}”"),
    };
    noun.into()
}

/// For a value that is the user's word, which an auditor has to tell from one that was looked up.
pub(crate) fn of_answer(name: &str, slot: &Slot) -> Name {
    of_value(name, Some(&slot.ty)).replacen("the ", if slot.chosen { "the chosen " } else { "the stated " }, 1).into()
}

/// For the `x` of `x => …`, without an article.
pub(crate) fn of_element(name: &str, ty: Option<&Type>) -> String {
    // A definition's own names end in `#` and its name.
    let name = name.split('#').next().unwrap_or_default();
    if is_noun(name) { spoken(name) } else { kind(ty).filter(|it| is_noun(it)).unwrap_or("entry".into()) }
}

pub(crate) fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if noun.ends_with(['s', 'x']) || noun.ends_with("ch") || noun.ends_with("sh") => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}

/// To follow "the order's".
pub(crate) fn of_field(name: &str) -> String {
    match name.rsplit_once('_') {
        Some((event, "on")) => format!("“{}” date", spoken(event)),
        Some((event, "at")) => format!("“{}” time", spoken(event)),
        _ if name == "first" || name == "second" => format!("{name} part"),
        _ if is_noun(name) => spoken(name),
        _ => format!("{} value", quoted(name)),
    }
}

fn path(expr: &Expr) -> Option<Vec<String>> {
    match &expr.kind {
        ExprKind::Var(name) => Some(vec![spoken(name)]),
        ExprKind::Field(inner, field, _) => Some([path(inner)?, vec![spoken(field)]].concat()),
        ExprKind::Labelled(inner, _) => path(inner),
        _ => None,
    }
}

/// In quotes, with ‹order total› where a value is filled in.
pub(crate) fn of_template(template: &Template) -> String {
    let gap = |value: Option<&Expr>| {
        let name = value.and_then(|it| it.definition().map(|name| vec![spoken(name)]).or_else(|| path(it)));
        format!("‹{}›", name.map_or("…".into(), |path| path[path.len().saturating_sub(2)..].join(" ")))
    };
    let mut text = String::new();
    for c in template.sketch(&gap).chars() {
        // The space after a condition or a loop is often inside it.
        if text.ends_with("‹…›") && (c.is_uppercase() || c == '‹') {
            text.push(' ');
        }
        text.push(c);
    }
    format!("“{}”", text.split_whitespace().collect::<Vec<_>>().join(" "))
}
