//! The journal is exported, goes on for a while, and is lost. Its sessions then go on from the export.

use wf_runtime::{Error, Original, Selection, Worker};

use crate::store::Journal;
use crate::tools::TIMEOUT_MILLIS;
use crate::world::{Sim, World};

pub(crate) enum Restore {
    /// Or never again.
    Never,
    ToExport,
    Exported(Vec<u8>),
    /// The journal is lost once this process has died.
    Doomed(Vec<u8>),
    ToImport(Vec<u8>),
}

async fn export(worker: &Worker) -> Result<Vec<u8>, Error> {
    let (mut export, mut bytes) = (worker.export(Selection::default()).await?, Vec::new());
    while let Some(piece) = export.next().await? {
        bytes.extend(piece);
    }
    Ok(bytes)
}

/// Beside the people, while they act.
pub(crate) async fn export_and_lose(sim: &Sim, worker: &Worker) {
    while matches!(sim.world().restore, Restore::ToExport) {
        tokio::time::sleep(sim.up_to(3_000)).await;
        if let Ok(bytes) = export(worker).await {
            sim.world().restore = Restore::Exported(bytes);
        }
    }
    let bytes = match &sim.world().restore {
        Restore::Exported(bytes) => bytes.clone(),
        _ => return,
    };
    // A restore matters once the original has written.
    let count_writes = || sim.world().effects.len();
    let (writes, patience) = (count_writes(), sim.now() + 10_000);
    while count_writes() == writes && sim.now() < patience {
        tokio::time::sleep(sim.up_to(1_000)).await;
    }
    let mut world = sim.world();
    world.restore = Restore::Doomed(bytes);
    world.kill();
}

impl World {
    /// Between two processes.
    pub(crate) fn lose_doomed_journal(&mut self) {
        let Restore::Doomed(bytes) = &self.restore else { return };
        (self.restore, self.journal) = (Restore::ToImport(bytes.clone()), Journal::default());
        self.pass_time(TIMEOUT_MILLIS);
        self.delivered.clear();
        self.effects.iter_mut().for_each(|it| it.is_forgotten = true);
        self.sent.iter_mut().for_each(|it| it.is_forgotten = true);
        self.people.iter_mut().for_each(|it| it.come_back());
    }
}

/// Before anybody acts. False if it has to be tried again.
pub(crate) async fn import(sim: &Sim, worker: &Worker) -> bool {
    let bytes = match &sim.world().restore {
        Restore::ToImport(bytes) => bytes.clone(),
        _ => return true,
    };
    let mut import = worker.import(Original::WentOn);
    let Ok(report) = async {
        import.feed(&bytes).await?;
        import.finish().await
    }
    .await
    else {
        return false;
    };
    assert!(report.problems.is_empty(), "{:?}", report.problems);
    let mut world = sim.world();
    world.restore = Restore::Never;
    world.note("a journal was restored");
    true
}
