//! Conversations with a model that answers as the test tells it to.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::*;

pub(super) struct Chat {
    pub(super) wf: Lines,
    pub(super) model: Mock,
    pub(super) deployment: Deployment,
    next: Arc<Mutex<VecDeque<Value>>>,
}

impl Chat {
    pub(super) fn new(file: impl Fn(&Deployment) -> &'static str) -> Self {
        let (deployment, next) = (Deployment::new(), Arc::new(Mutex::new(VecDeque::new())));
        let told = next.clone();
        let model = Mock::new(move |request| {
            let given: Value = told.lock().unwrap().pop_front().unwrap_or(json!([]));
            answer(request, if given.is_array() { json!({"acts": given}) } else { given })
        });
        Self { wf: deployment.llm_lines(file(&deployment), &model), next, model, deployment }
    }

    pub(super) fn will_answer(&self, answers: impl IntoIterator<Item = Value>) {
        *self.next.lock().unwrap() = answers.into_iter().collect();
    }

    /// The model reads the message as these acts, and finds nothing chosen in any list that then arrives.
    #[track_caller]
    pub(super) fn say(&mut self, session: &str, message: &str, acts: Value) -> Value {
        self.say_and_choose(session, message, [acts])
    }

    /// The first answer is for the message, and each further one for a list.
    #[track_caller]
    pub(super) fn say_and_choose<const N: usize>(
        &mut self,
        session: &str,
        message: &str,
        answers: [Value; N],
    ) -> Value {
        self.will_answer(answers);
        let turn = self.wf.send(text(session, message));
        assert!(attempts(&turn).len() >= N && attempts(&turn).iter().all(|it| it == "ok"), "{turn}");
        turn
    }

    /// A message that the parsers read by themselves.
    #[track_caller]
    pub(super) fn plain(&mut self, session: &str, message: &str) -> Value {
        let turn = self.wf.send(text(session, message));
        assert_ne!(turn["readers"][0], "openai:m", "{turn}");
        turn
    }

    pub(super) fn last_request(&self) -> Request {
        self.model.requests(CHAT).pop().unwrap()
    }
}

pub(super) fn said(turn: &Value) -> String {
    turn["say"].as_array().unwrap().iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

pub(super) fn choose(list: &str, options: &[&str], quote: &str) -> Value {
    json!({"act": "choose", "list": list, "options": options, "quote": quote})
}

pub(super) fn retail() -> &'static str {
    crate::harness::repository("workflows/retail.ron").display().to_string().leak()
}
