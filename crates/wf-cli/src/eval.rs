//! `wf eval`.

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use wf_llm::Cascade;
use wf_reader::Reader;
use wf_test::eval::{Choice, Labelled, Mistake, Report, Share, Subject, Usage};

use crate::{Stop, args, load, print};

/// How many labels and confusions are printed for people. JSON has them all.
const SHOWN: usize = 10;
const EXAMPLE_CHARS: usize = 100;

#[derive(Serialize)]
struct Line<'a> {
    ok: bool,
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    mistakes: Option<&'a [Mistake]>,
}

pub(crate) async fn eval(args: &args::Eval) -> Result<(), Stop> {
    let workflow = load(&args.file)?;
    let readers = Cascade::new(
        Reader::new(args.reader.model()).with_stock(std::sync::Arc::new(wf_catalogue::Catalogues::samples())),
        args.reader.llms(),
    );
    let mut subject = Subject::new(&readers, workflow.edition(args.language), args.slot.as_deref())?;
    let labelled = Labelled::read(&args.labelled, &subject.labels()).map_err(|error| {
        let may_be_meant = subject.could_score_a_slot() && error.to_string().contains("unknown label");
        Stop::Failed(format!(
            "{error}{}",
            if may_be_meant { "\nto score what `Extract` finds, add --slot" } else { "" }
        ))
    })?;
    subject.warm_up().await;
    let report = with_progress(&labelled, async |text| subject.answer(text).await).await?;
    conclude(&report, args)?;
    let by_local: usize =
        ["embedded", "multilingual", "lexical"].iter().filter_map(|name| report.readers.get(*name)).sum();
    if subject.has_llm() && by_local > 0 {
        let warning =
            format!("no LLM answered {}, so the figures are partly the local model's", print::count(by_local, "text"));
        match args.min_accuracy {
            Some(_) => return Err(Stop::Failed(warning)),
            None => print::err(&format!("warning: {warning}")),
        }
    }
    Ok(())
}

/// The bar draws itself only if stderr is a terminal.
async fn with_progress<E>(
    labelled: &Labelled,
    mut answer: impl AsyncFnMut(&str) -> Result<wf_test::eval::Answer, E>,
) -> Result<Report, E> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} texts, {eta} left");
    let bar = ProgressBar::new(labelled.cases().len() as u64).with_style(style.unwrap_or(ProgressStyle::default_bar()));
    let report = wf_test::eval::run(labelled, async |text| answer(text).await.inspect(|_| bar.inc(1))).await;
    bar.finish_and_clear();
    report
}

fn conclude(report: &Report, args: &args::Eval) -> Result<(), Stop> {
    let missed = args.min_accuracy.filter(|least| report.accuracy.rate.is_none_or(|rate| rate < *least));
    let mistakes = args.mistakes.then_some(&report.mistakes[..]);
    print::out(&match args.json {
        true => print::json(&Line { ok: missed.is_none(), report, mistakes })?,
        false => render(report, mistakes.unwrap_or_default()),
    });
    let Some(least) = missed else { return Ok(()) };
    let Share { count, of, .. } = report.accuracy;
    print::err(&format!("failed: {count} of {of} right is below --min-accuracy {}%", (least * 1e6).round() / 1e4));
    Err(Stop::Finding)
}

/// `90%`, `90` and `0.9` are the same.
pub(crate) fn parse_accuracy(text: &str) -> Result<f64, &'static str> {
    let digits = text.trim_end_matches('%');
    let is_percent = digits != text || digits.parse().is_ok_and(|number: f64| number > 1.0);
    // Moving the point in the text rounds once, so that 70.1% is exactly 701 of 1,000.
    let rate = format!("{digits}e{}", if is_percent { -2 } else { 0 }).parse().ok();
    rate.filter(|rate| (0.0..=1.0).contains(rate)).ok_or("expected a share such as 90% or 0.9")
}

fn render(report: &Report, mistakes: &[Mistake]) -> String {
    let weak = report.labels.iter().filter(|it| it.recall.count < it.recall.of).take(SHOWN);
    let weak = weak.map(|it| format!("{}  {}", figure(it.recall), it.label));
    let confusions = report.confusions.iter().take(SHOWN);
    let confusions = confusions.map(|it| format!("{:>5}  {}", it.count, mistake(&it.example, EXAMPLE_CHARS)));
    let sections = [
        summary(report),
        section("lowest recall", weak),
        section("commonest confusions", confusions),
        section("mistakes", mistakes.iter().map(|it| format!("  {}", mistake(it, usize::MAX)))),
    ];
    print::plain(&sections.concat())
}

fn summary(report: &Report) -> String {
    let (inside, outside, latency) = (&report.in_scope, &report.out_of_scope, report.latency_ms);
    let share = |name: &'static str, share: Share| (share.of > 0).then(|| (name, figure(share)));
    let readers: Vec<String> = report.readers.iter().map(|(name, count)| format!("{name} {count}")).collect();
    let rows = [
        share("accuracy", report.accuracy),
        share("in scope, right", inside.right),
        share("  abstained", inside.abstained),
        share("    asked, and offered it", inside.offered),
        share("  wrong", inside.wrong),
        inside.forced.and_then(|it| share("  right if forced to guess", it)),
        share("out of scope, rejected", outside.rejected),
        share("  with a question", outside.clarified),
        Some(("latency", format!("p50 {:.1} ms, p95 {:.1} ms, p99 {:.1} ms", latency.p50, latency.p95, latency.p99))),
        Some(("answered by", readers.join(", "))),
        Some(("cost", cost(report.usage))),
    ];
    rows.into_iter().flatten().map(|(name, value)| format!("{name:<28}{value}")).collect::<Vec<_>>().join("\n")
}

fn section(title: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| format!("\n{row}")).collect();
    if rows.is_empty() { rows } else { format!("\n\n{title}{rows}") }
}

fn figure(share: Share) -> String {
    format!("{:>5.1}%  {} of {}", 100.0 * share.rate.unwrap_or_default(), share.count, share.of)
}

fn cost(usage: Usage) -> String {
    let price = usage.cost.map_or("unknown without a price,".into(), |cost| cost.round_dp(6).normalize().to_string());
    match usage.calls {
        0 => "none: no LLM was called".into(),
        calls => format!(
            "{price} for {}, {} tokens in and {} out",
            print::count(calls as usize, "call"),
            usage.input_tokens,
            usage.output_tokens
        ),
    }
}

/// On one line, so that a text cannot pass itself off as a line of the report.
fn mistake(mistake: &Mistake, most_chars: usize) -> String {
    let answer = match &mistake.answer {
        Choice::Label(label) => label.clone(),
        Choice::Several(labels) => labels.join(" and "),
        Choice::Clarify(labels) => format!("(asks: {}?)", labels.join(" or ")),
        Choice::Nothing => "(nothing)".into(),
    };
    let text: String = mistake.text.chars().take(most_chars).collect();
    let cut = if text.len() < mistake.text.len() { "…" } else { "" };
    let label = mistake.label.as_deref().unwrap_or("(out of scope)");
    format!("{label} -> {answer}, line {}: {text}{cut}", mistake.line).replace('\n', "\\n")
}
