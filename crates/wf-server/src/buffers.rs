//! The memory that users' requests take, from their first byte until their answer's last has left.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wf_runtime::{Excess, Share};

const BYTES: Share = Share { all: 96 << 20, each: 8 << 20, modest: 32 << 10 };

#[derive(Clone, Default)]
pub(crate) struct Buffers(Arc<Mutex<Use>>);

#[derive(Default)]
struct Use {
    total: usize,
    by_session: HashMap<String, usize>,
}

/// Given back when it is dropped.
pub(crate) struct Reserved {
    buffers: Buffers,
    session: Option<String>,
    bytes: usize,
}

impl Buffers {
    fn used(&self) -> MutexGuard<'_, Use> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn reserve(&self, session: Option<&str>, bytes: usize) -> Result<Reserved, Excess> {
        let mut reserved = Reserved { buffers: self.clone(), session: session.map(str::to_owned), bytes: 0 };
        let mut used = self.used();
        let own = session.and_then(|it| used.by_session.get(it)).copied().unwrap_or(0);
        let checked = BYTES.check(used.total, own, bytes).map(|()| reserved.set(&mut used, bytes));
        drop(used);
        checked.map(|()| reserved)
    }
}

impl Reserved {
    fn set(&mut self, used: &mut Use, bytes: usize) {
        let before = std::mem::replace(&mut self.bytes, bytes);
        used.total = used.total + bytes - before;
        let Some(session) = &self.session else { return };
        match used.by_session.get(session).copied().unwrap_or(0) + bytes - before {
            0 => used.by_session.remove(session),
            own => used.by_session.insert(session.clone(), own),
        };
    }

    /// For an answer that is made already, and so is never refused.
    pub(crate) fn resize(&mut self, bytes: usize) {
        let buffers = self.buffers.clone();
        self.set(&mut buffers.used(), bytes);
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        self.resize(0);
    }
}
