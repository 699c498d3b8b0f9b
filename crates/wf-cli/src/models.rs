//! The options that say what reads free text.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use wf_runtime::{Llm, Llms, Model, Price};

#[derive(Args)]
pub(crate) struct Reader {
    /// What reads free text: embedded, lexical, openai:NAME, anthropic:NAME, gemini:NAME or ollama:NAME. Several, with
    /// commas between them, are tried in order [default: the workflow's `models`, then embedded]
    #[arg(long, env = "WF_MODEL", value_name = "SPEC", value_parser = cascade)]
    model: Option<Cascade>,
    /// The first LLM's base URL, such as http://127.0.0.1:8080/v1 [default: the provider's]
    #[arg(long, env = "WF_MODEL_URL", value_name = "URL", hide_env_values = true)]
    model_url: Option<String>,
    /// The first LLM's price for a million tokens in and out, such as 0.25,2
    #[arg(long, env = "WF_MODEL_PRICE", value_name = "IN,OUT", value_parser = price)]
    model_price: Option<Price>,
    /// How long a turn may wait for LLMs, such as 800ms or 30s [default: the workflow's `within`, or 3s]
    #[arg(long, env = "WF_MODEL_WITHIN", value_name = "TIME", value_parser = wf_lang::parse_latency)]
    model_within: Option<Duration>,
    /// The folder that holds, or is to hold, the embedded model [default: in the user's cache]
    #[arg(long, env = "WF_MODEL_DIR", value_name = "DIR")]
    model_dir: Option<PathBuf>,
}

#[derive(Clone)]
struct Cascade {
    llms: Vec<Llm>,
    is_lexical: bool,
}

fn cascade(specs: &str) -> Result<Cascade, String> {
    let mut specs: Vec<&str> = specs.split(',').map(str::trim).collect();
    let is_local = |spec: &str| matches!(spec, "embedded" | "lexical");
    let is_lexical = specs.pop_if(|spec| is_local(spec)) == Some("lexical");
    let llm = |spec: &&str| match is_local(spec) {
        true => Err(format!("`{spec}` always answers, so it comes last")),
        false => spec.parse().map_err(|cause| format!("`{spec}` is not `embedded` or `lexical`, and {cause}")),
    };
    Ok(Cascade { llms: specs.iter().map(llm).collect::<Result<_, _>>()?, is_lexical })
}

fn price(text: &str) -> Result<Price, &'static str> {
    let (input, output) = text.split_once(',').ok_or("give two prices, as in 0.25,2")?;
    Ok(Price { input: input.parse()?, output: output.parse()? })
}

impl Reader {
    /// The local model, which reads what no LLM does.
    pub(crate) fn model(&self) -> Model {
        match &self.model {
            Some(Cascade { is_lexical: true, .. }) => Model::Lexical,
            _ => Model::Embedded {
                folder: self.model_dir.clone(),
                endpoint: std::env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty()),
            },
        }
    }

    pub(crate) fn llms(&self) -> Llms {
        let mut llms = Llms::default();
        llms.cascade = self.model.as_ref().map(|it| it.llms.clone());
        (llms.url, llms.price, llms.within) = (self.model_url.clone(), self.model_price, self.model_within);
        llms
    }
}
