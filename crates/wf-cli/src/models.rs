//! The options that say what reads free text.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use wf_runtime::{Llm, Llms, Model, Price};

#[derive(Args)]
pub(crate) struct Reader {
    /// What reads free text: embedded, multilingual, lexical, openai:NAME, anthropic:NAME, gemini:NAME or ollama:NAME.
    /// Several, with commas between them, are tried in order [default: the workflow's `models`, then embedded]
    #[arg(long, env = "WF_MODEL", value_name = "SPEC", value_parser = cascade)]
    model: Option<Cascade>,
    /// The first LLM's base URL, such as http://127.0.0.1:8080/v1 [default: the provider's]
    #[arg(long, env = "WF_MODEL_URL", value_name = "URL", hide_env_values = true)]
    model_url: Option<String>,
    /// The first LLM's price for a million tokens in and out, such as 0.25,2
    #[arg(long, env = "WF_MODEL_PRICE", value_name = "IN,OUT", value_parser = price)]
    model_price: Option<Price>,
    /// How long a turn may wait for LLMs, such as 800ms or 30s [default: the workflow's `within`, or 30s]
    #[arg(long, env = "WF_MODEL_WITHIN", value_name = "TIME", value_parser = wf_lang::parse_latency)]
    model_within: Option<Duration>,
    /// The folder that holds, or is to hold, the embedded and multilingual models [default: in the user's cache]
    #[arg(long, env = "WF_MODEL_DIR", value_name = "DIR")]
    model_dir: Option<PathBuf>,
}

#[derive(Clone)]
struct Cascade {
    llms: Vec<Llm>,
    local: Local,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Local {
    #[default]
    Embedded,
    Multilingual,
    Lexical,
}

fn cascade(specs: &str) -> Result<Cascade, String> {
    let mut specs: Vec<&str> = specs.split(',').map(str::trim).collect();
    let as_local = |spec: &str| Local::from_str(spec, false).ok();
    let local = specs.pop_if(|spec| as_local(spec).is_some()).and_then(as_local).unwrap_or_default();
    let llm = |spec: &&str| match as_local(spec) {
        Some(_) => Err(format!("`{spec}` always answers, so it comes last")),
        None => spec
            .parse()
            .map_err(|cause| format!("`{spec}` is not `embedded`, `multilingual` or `lexical`, and {cause}")),
    };
    Ok(Cascade { llms: specs.iter().map(llm).collect::<Result<_, _>>()?, local })
}

fn price(text: &str) -> Result<Price, &'static str> {
    let (input, output) = text.split_once(',').ok_or("give two prices, as in 0.25,2")?;
    Ok(Price { input: input.parse()?, output: output.parse()? })
}

impl Reader {
    /// The local model, which reads what no LLM does.
    pub(crate) fn model(&self) -> Model {
        let (folder, endpoint) =
            (self.model_dir.clone(), std::env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty()));
        match self.model.as_ref().map(|it| it.local).unwrap_or_default() {
            Local::Embedded => Model::Embedded { folder, endpoint },
            Local::Multilingual => Model::Multilingual { folder, endpoint },
            Local::Lexical => Model::Lexical,
        }
    }

    pub(crate) fn llms(&self) -> Llms {
        let mut llms = Llms::default();
        llms.cascade = self.model.as_ref().map(|it| it.llms.clone());
        (llms.url, llms.price, llms.within) = (self.model_url.clone(), self.model_price, self.model_within);
        llms
    }
}
