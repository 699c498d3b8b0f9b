//! `wf backup`: a data folder that a worker can be started on.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use axum::body::Body;
use axum::http::Method;
use futures_util::TryStreamExt;
use serde_json::json;
use wf_runtime::{JOURNAL_FILE, copy_databases};

use super::{failed, finding_unless};
use crate::control::Note;
use crate::link::Link;
use crate::{Stop, args, print};

async fn copy_journal(link: &Link, to: &Path) -> Result<(), Stop> {
    let mut pieces = link.stream(Method::GET, &["backup"], Body::empty()).await?;
    let mut file =
        File::options().write(true).create_new(true).mode(0o600).open(to).map_err(|error| failed(to, error))?;
    while let Some(piece) = pieces.try_next().await? {
        file.write_all(&piece).map_err(|error| failed(to, error))?;
    }
    file.sync_all().map_err(|error| failed(to, error))
}

pub(crate) async fn backup(args: args::Backup) -> Result<(), Stop> {
    let (data, to) = (&args.report.data.folder, &args.to);
    if to.exists() && !fs::read_dir(to).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(failed(to, "it exists, and a backup goes into a new or empty folder"));
    }
    let parent = to.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let work = async |link: &Link| {
        // Under another name until it is whole, so that half a backup is never taken for one.
        let mut draft = tempfile::Builder::new();
        draft.prefix(".partial-backup-").permissions(fs::Permissions::from_mode(0o700));
        let draft = fs::create_dir_all(parent)
            .and_then(|()| draft.tempdir_in(parent))
            .map_err(|error| failed(to, error.kind()))?;
        copy_journal(link, &draft.path().join(JOURNAL_FILE)).await?;
        // After the journal, so that they have every write that it records.
        let names = copy_databases(data, draft.path())?;
        Note::new(Note::read(&args.report.data.post()?)?.tools_at).write(draft.path())?;
        let left_out =
            wf_memory::copy_into(data, draft.path()).await.map(|broken| super::memory::warn_of(&broken)).err();
        let sync = |folder: &Path| File::open(folder)?.sync_all();
        let moved = sync(draft.path()).and_then(|()| fs::rename(draft.path(), to)).and_then(|()| sync(parent));
        moved.map(|()| (names, left_out)).map_err(|error| failed(to, error))
    };
    let (databases, left_out) = args.report.linked(work).await?;
    let (count, to) = (print::count(databases.len(), "database"), to.display().to_string());
    let databases: Vec<_> = databases.iter().map(|it| it.display().to_string()).collect();
    args.report.print(&json!({"backup": to, "databases": databases}), |_| {
        format!("Copied the journal and {count}. To restore them, add --data {} to `wf run`.", print::shell_word(&to))
    })?;
    if let Some(cause) = &left_out {
        print::err(&print::plain(&format!("error: the backup lacks the memory: {cause}")));
    }
    finding_unless(left_out.is_none())
}
