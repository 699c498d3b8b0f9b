//! The states in which a model reads or writes a text: `Extract` and `Compose`.

use super::Lowering;
use crate::compile::MAX_INSTRUCTION_BYTES;
use crate::compile::{expression, named, template};
use crate::diagnostic::Problem;
use crate::syntax::{State, Table, Text};
use crate::{Action, Compose, Expr, Extract, Name, Product, Type};

const DEFAULT_COMPOSED_CHARS: usize = 1_000;
const MAX_COMPOSED_CHARS: usize = 20_000;

/// Whether a reader can fill it: a single value, a list of them, or a record of those.
fn is_extractable(ty: &Type, may_be_record: bool) -> bool {
    match ty.required() {
        Type::Map(_) => false,
        Type::List(element) => !matches!(element.required(), Type::List(_)) && is_extractable(element, false),
        Type::Record(record) => may_be_record && record.fields.values().all(|it| is_extractable(&it.ty, false)),
        _ => true,
    }
}

fn is_composable(ty: &Type) -> bool {
    match ty {
        Type::Map(_) => false,
        Type::List(inner) | Type::Optional(inner) => is_composable(inner),
        Type::Record(record) => !record.fields.is_empty() && record.fields.values().all(|it| is_composable(&it.ty)),
        _ => true,
    }
}

impl Lowering<'_> {
    pub(super) fn model_state(&mut self, state: State) -> Option<Action> {
        match state {
            State::Extract { from, slots, instructions, failed, next } => {
                let mut names = Vec::new();
                for written in &slots {
                    let name = self.slot(written)?;
                    let ty = &self.flow.slots.get(&name)?.ty;
                    if names.contains(&name) {
                        self.report.error(written.span, format!("`{name}` is listed twice"));
                    } else if !is_extractable(ty, true) {
                        let help = "a slot can be a single value, a list of them, or a record of those";
                        self.report.add(Problem::new(written.span, format!("{ty} cannot be extracted")).help(help));
                    }
                    names.push(name);
                }
                if slots.is_empty() {
                    self.report.error(self.here(), "`Extract` needs a slot to fill");
                }
                let can_fail = names.iter().any(|name| !self.flow.slots[name].ty.is_optional());
                if failed.is_some() && !can_fail {
                    let problem = Problem::new(self.here(), "`failed` is never taken, because every slot is optional");
                    self.report.add(problem.help("test the slots for `none` in the next state"));
                }
                self.out.extracted.extend(slots);
                Some(Action::Extract(Extract {
                    from: expression(&from, self.report),
                    slots: names,
                    instructions: instructions.map(|it| self.instructions(it)).unwrap_or_default(),
                    next: self.next(next),
                    failed: can_fail.then(|| self.or_fallback("failed", failed)),
                }))
            }
            State::Compose { instructions, facts, context, template: text, ty, into, grounded, max, next } => {
                let max = max.unwrap_or(DEFAULT_COMPOSED_CHARS);
                if !(1..=MAX_COMPOSED_CHARS).contains(&max) {
                    self.report.error(self.here(), format!("`max` must be from 1 to {MAX_COMPOSED_CHARS}"));
                }
                let product = self.product(text, ty, into.is_some()).or_else(|| self.lose(into.as_ref()))?;
                Some(Action::Compose(Compose {
                    instructions: self.instructions(instructions),
                    facts: self.inputs(facts),
                    context: self.inputs(context),
                    into: into.map(|name| self.target(&name, Some(product.ty()))),
                    product,
                    is_grounded: grounded.unwrap_or(true),
                    max_chars: max,
                    next: self.next(next),
                }))
            }
            _ => None,
        }
    }

    fn product(&mut self, text: Option<Text>, ty: Option<Text>, is_stored: bool) -> Option<Product> {
        let problem = match (text, ty) {
            // What is stored can reach a tool.
            (Some(text), None) if is_stored => return Some(Product::Text(template(&text, self.report).untranslated())),
            (Some(text), None) => return Some(Product::Text(template(&text, self.report))),
            (None, Some(written)) if is_stored => match self.context.types.plain(&written, self.report) {
                ty if is_composable(&ty) => return Some(Product::Value(ty.optional())),
                ty => Problem::new(written.span, format!("{ty} cannot be composed"))
                    .help("a model can write no map, and no record without fields"),
            },
            _ => Problem::new(self.here(), "`Compose` takes either a `template`, or a `type` and `into`"),
        };
        self.report.take(Err(problem))
    }

    fn instructions(&mut self, text: Text) -> String {
        if text.contains("{{") || text.contains("{%") {
            let help = "a value put here could give the model orders; pass it in `from`, `facts` or `context`";
            self.report.add(Problem::new(text.span, "instructions are plain text, and no template").help(help));
        } else if text.len() > MAX_INSTRUCTION_BYTES {
            self.report.error(text.span, format!("instructions are at most {MAX_INSTRUCTION_BYTES} bytes"));
        }
        text.value
    }

    fn inputs(&mut self, table: Table<Text>) -> Vec<(Name, Expr)> {
        let given = named(table, "value", self.report).into_iter();
        given.filter_map(|(name, (_, text))| Some((name, expression(&text?, self.report)))).collect()
    }
}
