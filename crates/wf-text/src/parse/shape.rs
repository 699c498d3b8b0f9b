//! A pattern spelled out as its fixed-length forms, so that separators which people add or leave out can be put right.

use regex_syntax::hir::{Class, Hir, HirKind};

/// Patterns with more forms than this are matched only as typed.
const MAX_SHAPES: usize = 256;
/// How far `+` and `*` are spelled out.
const OPEN_REPEATS: u32 = 24;
const MAX_LENGTH: usize = 64;

/// The characters allowed in one position.
#[derive(Clone, Debug)]
struct Allowed(Vec<(char, char)>);

impl Allowed {
    fn allows(&self, c: char) -> bool {
        self.0.iter().any(|(low, high)| (*low..=*high).contains(&c))
    }

    fn only(&self) -> Option<char> {
        match self.0[..] {
            [(low, high)] if low == high => Some(low),
            _ => None,
        }
    }

    /// The punctuation to write here, if nothing else can stand here.
    fn separator(&self) -> Option<char> {
        let plain = |&(low, high): &(char, char)| high.is_ascii() && !(low..=high).any(char::is_alphanumeric);
        let first = self.0.first().filter(|_| self.0.iter().all(plain))?.0;
        Some(if self.allows('-') { '-' } else { first })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Shape(Vec<(Allowed, Option<char>)>);

/// Typed letters and digits, laid into a shape.
pub(super) struct Fit {
    pub value: String,
    /// The sizes of the groups of each run of digits or letters that was typed with breaks the shape does not have.
    pub splits: Vec<Vec<usize>>,
    /// Whether a letter that the pattern leaves open was typed in lower case.
    pub open_lower_case: bool,
}

impl Shape {
    /// Every form of the pattern, or none if there are too many.
    pub(super) fn all(hir: &Hir) -> Vec<Shape> {
        let shape = |places: Vec<Allowed>| {
            Shape(
                places
                    .into_iter()
                    .map(|place| {
                        let separator = place.separator();
                        (place, separator)
                    })
                    .collect(),
            )
        };
        expand(hir).unwrap_or_default().into_iter().map(shape).collect()
    }

    /// How many letters and digits it takes.
    pub(super) fn size(&self) -> usize {
        self.0.iter().filter(|(_, separator)| separator.is_none()).count()
    }

    /// `typed` is the letters and digits, each with whether a break came before it.
    pub(super) fn fit(&self, typed: &[(char, bool)]) -> Option<Fit> {
        let mut fit = Fit { value: String::new(), splits: Vec::new(), open_lower_case: false };
        let mut typed = typed.iter();
        let mut previous: Option<char> = None;
        for (place, separator) in &self.0 {
            if let Some(separator) = separator {
                fit.value.push(*separator);
                previous = None;
                continue;
            }
            let &(c, broken) = typed.next()?;
            fit.value.push([c, c.to_ascii_uppercase(), c.to_ascii_lowercase()].into_iter().find(|c| place.allows(*c))?);
            fit.open_lower_case |= c.is_lowercase() && place.only().is_none();
            let same_run = previous.replace(c).is_some_and(|previous| previous.is_numeric() == c.is_numeric());
            match fit.splits.last_mut().filter(|_| same_run) {
                Some(groups) if broken => groups.push(1),
                Some(groups) => *groups.last_mut()? += 1,
                None => fit.splits.push(vec![1]),
            }
        }
        fit.splits.retain(|groups| groups.len() > 1);
        typed.next().is_none().then_some(fit)
    }
}

fn expand(hir: &Hir) -> Option<Vec<Vec<Allowed>>> {
    let shapes = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![Vec::new()],
        HirKind::Literal(literal) => {
            vec![str::from_utf8(&literal.0).ok()?.chars().map(|c| Allowed(vec![(c, c)])).collect()]
        }
        HirKind::Class(class) => vec![vec![place(class)]],
        HirKind::Capture(capture) => expand(&capture.sub)?,
        HirKind::Concat(parts) => {
            parts.iter().try_fold(vec![Vec::new()], |heads, part| product(&heads, &expand(part)?))?
        }
        HirKind::Alternation(options) => options.iter().map(expand).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Repetition(repetition) => {
            let once = expand(&repetition.sub)?;
            let (mut shapes, mut current) = (Vec::new(), vec![Vec::new()]);
            let most = repetition.max.unwrap_or(OPEN_REPEATS.max(repetition.min));
            for count in 0..=Some(most).filter(|most| *most as usize <= MAX_LENGTH)? {
                if count > 0 {
                    current = product(&current, &once)?;
                }
                if count >= repetition.min {
                    shapes.extend_from_slice(&current);
                }
            }
            shapes
        }
    };
    (shapes.len() <= MAX_SHAPES && shapes.iter().all(|shape| shape.len() <= MAX_LENGTH)).then_some(shapes)
}

fn product(heads: &[Vec<Allowed>], tails: &[Vec<Allowed>]) -> Option<Vec<Vec<Allowed>>> {
    let longest = |shapes: &[Vec<Allowed>]| shapes.iter().map(Vec::len).max().unwrap_or(0);
    (heads.len() * tails.len() <= MAX_SHAPES && longest(heads) + longest(tails) <= MAX_LENGTH)
        .then(|| heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat())).collect())
}

/// Only ASCII is repaired, so a class such as `\d` need not carry every script's digits.
fn place(class: &Class) -> Allowed {
    let ranges: Vec<(char, char)> = match class {
        Class::Unicode(class) => class.iter().map(|range| (range.start(), range.end())).collect(),
        Class::Bytes(class) => class.iter().map(|range| (range.start().into(), range.end().into())).collect(),
    };
    Allowed(ranges.into_iter().filter(|(low, _)| low.is_ascii()).collect())
}

/// The text that every value starts with.
pub(super) fn literal_prefix(hir: &Hir) -> String {
    /// Returns whether all of `hir` was literal.
    fn walk(hir: &Hir, prefix: &mut String) -> bool {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => true,
            HirKind::Literal(literal) => str::from_utf8(&literal.0).map(|text| prefix.push_str(text)).is_ok(),
            HirKind::Capture(capture) => walk(&capture.sub, prefix),
            HirKind::Concat(parts) => parts.iter().all(|part| walk(part, prefix)),
            _ => false,
        }
    }
    let mut prefix = String::new();
    walk(hir, &mut prefix);
    prefix
}

/// Whether any value can contain `c`.
pub(super) fn can_contain(hir: &Hir, c: char) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => str::from_utf8(&literal.0).is_ok_and(|text| text.contains(c)),
        HirKind::Class(class) => place(class).allows(c),
        kind => kind.subs().iter().any(|sub| can_contain(sub, c)),
    }
}
