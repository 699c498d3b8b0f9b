//! Scores anything that gives a text a label, against a file of labelled texts.
//!
//! ```no_run
//! # async fn example(workflow: &wf_lang::Workflow) -> Result<(), Box<dyn std::error::Error>> {
//! use wf_eval::{Labelled, route, routes, run};
//!
//! let labelled = Labelled::read("labelled.csv".as_ref(), &routes(workflow))?;
//! let reader = wf_model::Reader::new(wf_model::Model::default());
//! let report = run(&labelled, async |text| route(&reader, workflow, text).await).await?;
//! println!("{} of {} right", report.accuracy.count, report.accuracy.of);
//! # Ok(())
//! # }
//! ```

mod answer;
mod labelled;
mod report;
mod routing;
mod score;

use std::time::Instant;

pub use answer::{Answer, Choice, Usage};
pub use labelled::{Case, FileError, Labelled, Problem};
pub use report::{Confusion, InScope, Latency, Mistake, OutOfScope, Recall, Report, Share};
pub use routing::{route, routes};

/// Asks `answer` about each text, one at a time so that each latency is the text's own. It stops at the first error.
pub async fn run<E>(labelled: &Labelled, mut answer: impl AsyncFnMut(&str) -> Result<Answer, E>) -> Result<Report, E> {
    let mut trials = Vec::with_capacity(labelled.cases().len());
    for case in labelled.cases() {
        let began = Instant::now();
        let answer = answer(&case.text).await?;
        trials.push(score::Trial { case, answer, took: began.elapsed() });
    }
    Ok(score::report(&trials))
}
