//! The tables as of one moment, copied into a journal file.

use std::path::PathBuf;

use wf_net::postgres::{Client, Error, IsolationLevel, Row, failed};

use super::database::Database;
use super::read::RECORD;
use crate::{Append, Backup, Charge, MasterKeys, Pending, Record, RedbStore, Store, StoreError};

const PAGE: usize = 512;

fn copy_record(database: &Database, copy: &RedbStore, row: &Row) -> Result<Pending<'static, ()>, Error> {
    let Record { session, position, marks, payload, .. } = database.record(row)?;
    let append = Append { session, position, marks, payload, is_outgoing: row.try_get(9)?, ..Append::default() };
    Ok(copy.append_copy(append, row.try_get::<_, Option<&[u8]>>(8)?.and_then(|it| it.try_into().ok())))
}

async fn copy_all(database: &Database, client: &mut Client, copy: &RedbStore) -> Result<(), Error> {
    let snapshot =
        client.build_transaction().isolation_level(IsolationLevel::RepeatableRead).read_only(true).start().await?;
    // A session's records are in order among the others', so the copy lists sessions as the original does.
    let declare = format!(
        "declare records cursor for select {RECORD}, r.input, o.session is not null
        from wf_records r left join wf_outbox o using (session, position) order by r.sequence, r.position"
    );
    snapshot.batch_execute(&declare).await?;
    loop {
        let rows = snapshot.query_typed(&format!("fetch {PAGE} from records"), &[]).await?;
        for appended in rows.iter().map(|row| copy_record(database, copy, row)).collect::<Result<Vec<_>, _>>()? {
            appended.await.map_err(failed)?;
        }
        if rows.len() < PAGE {
            break;
        }
    }
    for row in snapshot.query_typed("select hash, source from wf_sources", &[]).await? {
        copy.put_source(row.try_get(0)?, row.try_get(1)?).await.map_err(failed)?;
    }
    for row in snapshot.query_typed("select name, convert_from(value, 'UTF8') from wf_settings", &[]).await? {
        copy.put_setting(row.try_get(0)?, row.try_get(1)?).await.map_err(failed)?;
    }
    for row in snapshot.query_typed("select totals::bigint[], name from wf_meters", &[]).await? {
        let charge = Charge { add: super::totals(&row)?, meter: row.try_get(1)?, release: [0; 3], limits: None };
        copy.charge(charge).await.map_err(failed)?;
    }
    Ok(())
}

/// The file is made beside `journal`.
pub(super) async fn backup(database: &Database, journal: PathBuf, masters: MasterKeys) -> Result<Backup, StoreError> {
    database.check_open()?;
    let opened = tokio::task::spawn_blocking(move || RedbStore::for_backup(&journal, &masters)).await;
    let (copy, file) = opened.map_err(|_| StoreError::Closed)??;
    database
        .readers
        .apart(async |client| copy_all(database, client, &copy).await)
        .await
        .map_err(|error| database.error(error))?;
    copy.close().await.map(|()| file)
}
