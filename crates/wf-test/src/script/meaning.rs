//! What a script's values mean in a workflow. A value without quotes is read by the type that is wanted there.

use jiff::Span;
use jiff::civil::Date;
use wf_engine::{Command, Fills, Standing, Typed};
use wf_lang::{Json, Name, Tool, Type, Value, Workflow};

use crate::script::text::{folded, unknown};
use crate::script::tree::{CallPattern, Fields, Given, Part, Written};

#[derive(Clone, Copy)]
pub(crate) struct Context<'a, 's> {
    pub(crate) workflow: &'a Workflow,
    /// After the latest turn.
    pub(crate) standing: &'s Standing,
    /// What `today` and `3 days ago` count from.
    pub(crate) first_day: Date,
}

/// A tool, and the values that some of its arguments must have.
pub(crate) struct Matcher<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) args: Vec<(&'a str, &'a Type, Value)>,
}

impl Matcher<'_> {
    pub(crate) fn matches(&self, tool: &str, args: &Json) -> bool {
        *self.tool.name == *tool
            && self.args.iter().all(|(name, ty, value)| ty.decode(&args[name]).as_ref() == Ok(value))
    }
}

impl<'a> Context<'a, '_> {
    pub(crate) fn value(&self, given: &Given, ty: Option<&Type>) -> Json {
        let text = match given {
            Given::Json(json) => return json.clone(),
            Given::Bare(text) => text.as_str(),
        };
        let read = match (ty.map(Type::required), text.to_lowercase().as_str()) {
            (Some(Type::Enum(values)), _) if values.variants.iter().any(|it| *it.name == *text) => None,
            (_, "none" | "nothing" | "null") => Some(Json::Null),
            (Some(Type::Text(_) | Type::Pattern(_) | Type::Email | Type::Enum(_) | Type::Duration), _) => None,
            (Some(Type::Bool), "yes" | "true") => Some(true.into()),
            (Some(Type::Bool), "no" | "false") => Some(false.into()),
            (Some(Type::Date(_)), words) => self.relative_day(words).map(|day| day.to_string().into()),
            (Some(Type::Money(..)), _) => self.amount(text),
            _ => wf_lang::read_json(text).ok(),
        };
        read.unwrap_or_else(|| text.into())
    }

    fn relative_day(&self, words: &str) -> Option<Date> {
        let days = match words.split_whitespace().collect::<Vec<_>>()[..] {
            ["today"] => 0,
            ["yesterday"] => -1,
            ["tomorrow"] => 1,
            [count, "day" | "days", "ago"] => -i64::from(count.parse::<u32>().ok()?),
            ["in", count, "day" | "days"] => i64::from(count.parse::<u32>().ok()?),
            _ => return None,
        };
        self.first_day.checked_add(Span::new().try_days(days).ok()?).ok()
    }

    /// An amount as replies print it, such as `$1,299.00`, with or without its symbol, separators and cents.
    fn amount(&self, text: &str) -> Option<Json> {
        let currency = self.workflow.currency;
        let digits = Json::String(text.chars().filter(|c| c.is_ascii_digit() || ".-".contains(*c)).collect());
        let printed = Type::Money(currency, Default::default()).decode(&digits).ok()?.display(currency);
        (printed.contains(text) || printed.replace(',', "").contains(text)).then_some(digits)
    }

    pub(crate) fn written(&self, written: &Written, ty: Option<&Type>) -> Result<Json, String> {
        let fields = match written {
            Written::One(given) => return Ok(self.value(given, ty)),
            Written::Fields(fields) => fields,
        };
        let field = |(name, given): &(Name, Given)| {
            let ty = match ty.map(Type::required) {
                Some(Type::Record(record)) => {
                    Some(&record.fields.get(name).ok_or_else(|| unknown("field", name, record.fields.keys()))?.ty)
                }
                Some(Type::Map(element)) => Some(&**element),
                _ => None,
            };
            Ok((name.to_string(), self.value(given, ty)))
        };
        fields.iter().map(field).collect()
    }

    pub(crate) fn matcher(&self, pattern: &CallPattern) -> Result<Matcher<'a>, String> {
        let tools = &self.workflow.tools;
        let tool = tools.get(&*pattern.tool).ok_or_else(|| unknown("tool", &pattern.tool, tools.keys()))?;
        let argument = |(name, given): &(Name, Given)| {
            let (name, param) =
                tool.params.get_key_value(name).ok_or_else(|| unknown("argument", name, tool.params.keys()))?;
            let value = param.ty.decode(&self.value(given, Some(&param.ty)));
            Ok((&**name, &param.ty, value.map_err(|mismatch| format!("argument `{name}`: {mismatch}"))?))
        };
        Ok(Matcher { tool, args: pattern.args.iter().map(argument).collect::<Result<_, String>>()? })
    }

    /// Of the slot in `flow`, or else in any. A slot that is chosen from a list holds a key, whose type is not declared.
    pub(crate) fn slot_type(&self, flow: Option<&str>, name: &str) -> Option<&'a Type> {
        let (workflow, name) = (self.workflow, name.rsplit('/').next().unwrap_or(name));
        let mut flows = workflow.family(flow.unwrap_or_default()).chain(workflow.flows.values());
        flows.find_map(|it| it.slots.get(name)).filter(|it| !it.chosen).map(|it| &it.ty)
    }

    fn param_type(&self, flow: Option<&str>, name: &str) -> Option<&'a Type> {
        Some(&self.workflow.flows.get(flow?)?.params.get(name)?.ty)
    }

    /// An option that is on offer can be named by its label, too.
    fn answer(&self, slot: &Name, given: &Given) -> Json {
        let (ty, expects) = (self.slot_type(self.standing.flow.as_deref(), slot), &self.standing.expects);
        let option = match given {
            Given::Bare(text) if expects.slot.as_ref() == Some(slot) => {
                let by_label = || expects.options.iter().find(|it| folded(&it.label) == folded(text));
                expects.options.iter().find(|it| it.value.as_str() == Some(text)).or_else(by_label)
            }
            _ => None,
        };
        option.map_or_else(|| self.value(given, ty), |it| it.value.clone())
    }

    /// The input that these parts make. A reading is its commands and its `confirm`.
    pub(crate) fn typed(&self, parts: &[Part]) -> Typed {
        let fills = |fields: &Fields, type_of: &dyn Fn(&str) -> Option<&'a Type>| -> Fills {
            fields.iter().map(|(name, given)| (name.clone(), self.value(given, type_of(name)))).collect()
        };
        let mut typed = Typed::default();
        for part in parts {
            match part {
                Part::Start { flow, fill, another } => {
                    let type_of = |name: &str| self.param_type(Some(flow), name).or(self.slot_type(Some(flow), name));
                    typed.commands.push(Command::start(flow.clone(), fills(fill, &type_of), *another));
                }
                Part::Fill(fields) => typed.commands.extend(
                    fields
                        .iter()
                        .map(|(slot, given)| Command::Fill { slot: slot.clone(), value: self.answer(slot, given) }),
                ),
                Part::Command(command) => typed.commands.push(command.clone()),
                Part::Confirm(agrees) => typed.confirm = Some(*agrees),
                Part::Spent(_) => {}
                Part::Language(language) => typed.language = Some(*language),
                Part::After(after) => typed.after = Some(*after),
                Part::FromBackend | Part::Facts(_) => typed.backend = true,
            }
        }
        let facts = parts.iter().find_map(|it| if let Part::Facts(facts) = it { Some(facts) } else { None });
        typed.facts = facts.map(|facts| self.facts(facts, &typed.commands)).unwrap_or_default();
        typed
    }

    /// Session values, and parameters of the flow that `commands` start.
    pub(crate) fn facts(&self, facts: &Fields, commands: &[Command]) -> Fills {
        let flow =
            commands.iter().find_map(|it| if let Command::Start { flow, .. } = it { Some(&**flow) } else { None });
        let type_of =
            |name: &str| self.param_type(flow, name).or(self.workflow.session.get(name).map(|it| &it.declared.ty));
        facts.iter().map(|(name, given)| (name.clone(), self.value(given, type_of(name)))).collect()
    }
}
