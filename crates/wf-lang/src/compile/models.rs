//! The `models` and `budgets` of a workflow.

use rust_decimal::Decimal;

use super::types::Types;
use super::{MAX_INSTRUCTION_BYTES, entries, settings};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Digits, Item, Text};
use crate::{Budget, Budgets, Cost, Llm, LlmSettings, Models, Price, Provider, Wording, parse_latency};

const MAX_CASCADE: usize = 8;
const MAX_OUTPUT_TOKENS: u32 = 128_000;

pub(super) fn compile(
    models: Option<Item<syntax::Models>>,
    budgets: Option<Item<syntax::Budgets>>,
    wording: &Wording,
    types: &Types,
    report: &mut Report,
) -> Models {
    let span = models.as_ref().map(|it| it.span).unwrap_or_default();
    let (given, usual) = (models.and_then(|it| report.take(it.parsed)).unwrap_or_default(), Models::default());
    let understand = cascade(&given.understand, report);
    let [extract, compose] = [given.extract, given.compose]
        .map(|specs| specs.map_or_else(|| understand.clone(), |specs| cascade(&specs, report)));
    let [within, compose_within] =
        [(given.within, usual.within), (given.compose_within, usual.compose_within)].map(|(text, usual)| {
            let parse = |text: Text| parse_latency(&text).map_err(|cause| Problem::new(text.span, cause));
            text.and_then(|text| report.take(parse(text))).unwrap_or(usual)
        });
    let mut settings = indexmap::IndexMap::new();
    for (key, given) in entries(given.settings, "model", report).into_values() {
        if let Some((llm, given)) = llm(&key, report).zip(given) {
            let compiled = llm_settings(&key, llm.provider, given, report);
            settings.insert(llm, compiled);
        }
    }
    let budgets =
        self::budgets(budgets.and_then(|it| report.take(it.parsed)).unwrap_or_default(), wording, types, report);
    if let Some(long) = given.instructions.as_ref().filter(|it| it.len() > MAX_INSTRUCTION_BYTES) {
        report.error(long.span, format!("`instructions` have at most {MAX_INSTRUCTION_BYTES} bytes"));
    }
    let (instructions, acknowledges) = (given.instructions.map(|it| it.value).unwrap_or_default(), given.acknowledge);
    Models { understand, extract, compose, within, compose_within, instructions, acknowledges, settings, budgets, span }
}

fn llm(spec: &Text, report: &mut Report) -> Option<Llm> {
    let problem = |cause: String| match &**spec {
        "embedded" | "multilingual" | "lexical" => Problem::new(spec.span, "the local reader is not listed")
            .help("it always comes after the last model, and `--model` says which one it is"),
        _ => Problem::new(spec.span, "this is not a model").help(cause),
    };
    report.take(spec.parse().map_err(problem))
}

pub(super) fn cascade(specs: &[Text], report: &mut Report) -> Vec<Llm> {
    if let Some(spec) = specs.get(MAX_CASCADE) {
        report.error(spec.span, format!("a purpose has at most {MAX_CASCADE} models"));
    }
    specs.iter().filter_map(|spec| llm(spec, report)).collect()
}

fn cost(Digits(text): Digits, report: &mut Report) -> Cost {
    report.take(text.parse().map_err(|cause: &str| Problem::new(text.span, cause))).unwrap_or_default()
}

fn llm_settings(key: &Text, provider: Provider, given: syntax::LlmSettings, report: &mut Report) -> LlmSettings {
    if let Some(url) = &given.url {
        match url.strip_prefix("https://").or(url.strip_prefix("http://")) {
            None => report.error(url.span, "the URL must start with http:// or https://"),
            Some(rest) if rest.split('/').next().is_some_and(|host| host.contains('@')) => report.add(
                Problem::new(url.span, "a password here would be stored in the journal with the workflow")
                    .help("put the key in an environment variable, and name that in `key_env`"),
            ),
            Some(_) => {}
        }
    }
    let is_variable = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    if let Some(name) = given.key_env.as_ref().filter(|name| !is_variable(name)) {
        report.error(name.span, "`key_env` is the name of a variable, such as \"GROQ_API_KEY\", and never the key");
    }
    if provider == Provider::Anthropic && given.seed.is_some() {
        report.error(key.span, "this provider takes no `seed`");
    }
    let max_tokens = given.max_tokens.and_then(|Item { parsed, span }| {
        let out_of_range = || Problem::new(span, format!("`max_tokens` must be from 1 to {MAX_OUTPUT_TOKENS}"));
        report.take(parsed.and_then(|it| (1..=MAX_OUTPUT_TOKENS).contains(&it).then_some(it).ok_or_else(out_of_range)))
    });
    let temperature = given.temperature.and_then(|Digits(text)| {
        let number = Decimal::from_str_exact(&text).ok().filter(|it| (Decimal::ZERO..=Decimal::TWO).contains(it));
        report.take(number.ok_or_else(|| Problem::new(text.span, "`temperature` must be from 0 to 2")))
    });
    LlmSettings {
        url: given.url.map(|it| it.value),
        key_env: given.key_env.map(|it| it.value),
        price: given.price.map(|it| Price { input: cost(it.input, report), output: cost(it.output, report) }),
        max_tokens,
        temperature,
        seed: given.seed,
        reasoning_effort: given.reasoning_effort.map(|it| it.value),
    }
}

fn budgets(given: syntax::Budgets, wording: &Wording, types: &Types, report: &mut Report) -> Budgets {
    let usual = Budgets::default();
    let declares_money = [&given.turn, &given.session, &given.day].iter().any(|it| it.money.is_some());
    let periods = [(given.turn, usual.turn), (given.session, usual.session), (given.day, usual.day)];
    let [turn, session, day] = periods.map(|(given, usual)| budget(given, usual, report));
    let spent = given.spent.map(|edge| settings::fallback("`spent`", Some(edge), wording, types, report));
    Budgets { turn, session, day, declares_money, spent }
}

pub(super) fn budget(given: syntax::Budget, usual: Budget, report: &mut Report) -> Budget {
    Budget {
        calls: given.calls.unwrap_or(usual.calls),
        tokens: given.tokens.unwrap_or(usual.tokens),
        money: given.money.map_or(usual.money, |it| cost(it, report)),
    }
}
