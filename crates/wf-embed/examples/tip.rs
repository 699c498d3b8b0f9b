//! A workflow with a closure for its tool, and a reader of its own: `cargo run --example tip`

use wf_embed::{Input, Outcome, Proposal, Question, Worker, Workflow, json};

/// It knows one German word, and leaves every other message to the built-in reader.
async fn read(question: Question) -> Option<Vec<Proposal>> {
    let amount = question.message.split_whitespace().find(|word| word.starts_with('$')).unwrap_or_default();
    question.message.contains("Trinkgeld").then(|| vec![Proposal::new("tip").words("amount", amount)])
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = tempfile::tempdir()?;
    let worker = Worker::builder(data.path())
        .workflow(Workflow::parse(include_str!("tip.ron"))?)
        .tool("pay", async |call| {
            println!("     (paying {} under the key {})", call.args["amount"], call.key.unwrap_or_default());
            Outcome::Done(json!("T1"))
        })
        .reader(read)
        .lexical()
        .start()
        .await?;
    for text in ["Bitte $5 Trinkgeld geben", "yes"] {
        println!("you> {text}");
        println!(" wf> {}", worker.send("s1", Input::text(text)).await?.say.join(" "));
    }
    worker.stop().await;
    Ok(())
}
