//! Whatever is asked while one statement is under way shares the next.

use tokio::sync::{mpsc, oneshot};

use crate::{Pending, StoreError};

const MAX_QUESTIONS: usize = 1024;
/// A batch takes no more questions once it has this many bytes.
const FULL_BYTES: usize = 8 << 20;

struct Asked<Q, A> {
    question: Q,
    bytes: usize,
    reply: oneshot::Sender<Result<A, StoreError>>,
}

pub(super) struct Batcher<Q, A>(mpsc::UnboundedSender<Asked<Q, A>>);

impl<Q: Send + 'static, A: Send + 'static> Batcher<Q, A> {
    /// `answer` gives one answer for each question, in their order. The task ends when the batcher is dropped.
    pub(super) fn start<F>(mut answer: impl FnMut(Vec<Q>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Vec<A>, StoreError>> + Send,
    {
        let (queue, mut asked) = mpsc::unbounded_channel::<Asked<Q, A>>();
        tokio::spawn(async move {
            while let Some(first) = asked.recv().await {
                let (mut bytes, mut questions, mut replies) = (first.bytes, vec![first.question], vec![first.reply]);
                while questions.len() < MAX_QUESTIONS
                    && bytes < FULL_BYTES
                    && let Ok(next) = asked.try_recv()
                {
                    bytes += next.bytes;
                    questions.push(next.question);
                    replies.push(next.reply);
                }
                match answer(questions).await {
                    Ok(answers) => replies.into_iter().zip(answers).for_each(|(reply, it)| _ = reply.send(Ok(it))),
                    Err(error) => replies.into_iter().for_each(|reply| _ = reply.send(Err(error.clone()))),
                }
            }
        });
        Self(queue)
    }

    /// It is queued at the call.
    pub(super) fn ask(&self, question: Q, bytes: usize) -> Pending<'static, A> {
        let (reply, answer) = oneshot::channel();
        // If the task has gone, so has the reply's sender.
        let _ = self.0.send(Asked { question, bytes, reply });
        Box::pin(async { answer.await.unwrap_or(Err(StoreError::Closed)) })
    }
}
