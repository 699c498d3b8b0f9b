//! Scores anything that gives a text a label, against a file of labelled texts.
//!
//! ```no_run
//! # async fn example(workflow: &wf_lang::Workflow) -> Result<(), Box<dyn std::error::Error>> {
//! use wf_test::eval::{Labelled, Subject, run};
//! use wf_llm::{Cascade, Llms};
//! use wf_reader::{Model, Reader};
//!
//! let readers = Cascade::new(Reader::new(Model::default()), Llms::default());
//! let mut subject = Subject::new(&readers, workflow, None)?;
//! let labelled = Labelled::read("labelled.csv".as_ref(), &subject.labels())?;
//! let report = run(&labelled, async |text| subject.answer(text).await).await?;
//! println!("{} of {} right", report.accuracy.count, report.accuracy.of);
//! # Ok(())
//! # }
//! ```

mod answer;
mod labelled;
mod report;
mod score;
mod subject;

use std::time::Instant;

pub use answer::{Answer, Choice, Usage};
pub use labelled::{Case, FileError, Labelled, Problem};
pub use report::{Confusion, InScope, Latency, Mistake, OutOfScope, Recall, Report, Share};
pub use subject::{Stopped, Subject};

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
