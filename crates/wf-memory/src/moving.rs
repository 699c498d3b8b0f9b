//! Records from one home to another. No worker is needed, and one may be running.

use std::path::Path;

use crate::{Address, Error, Home, Query, Record, failed};

const PAGE: usize = 1_000;

/// What came along to a new home.
pub struct Moved {
    pub from: Address,
    pub records: usize,
    /// What could not be read in the old home, and was left alone.
    pub broken: Vec<String>,
}

impl Home {
    /// Gives `take` all that the query finds, a page at a time, and counts it.
    pub async fn each_page<E: From<Error>>(
        &self,
        query: &Query,
        mut take: impl AsyncFnMut(Vec<Record>) -> Result<(), E>,
    ) -> Result<usize, E> {
        let (mut after, mut count) = (None, 0);
        loop {
            let page = self.page(query, after.as_ref(), PAGE).await?;
            let Some(last) = page.last().cloned() else { return Ok(count) };
            (after, count) = (Some(last), count + page.len());
            take(page).await?;
        }
    }
}

/// Gives a backup its own copy of records that are kept elsewhere, so that nothing done to it reaches the live ones.
/// Gives what could not be read.
pub async fn copy_into(data: &Path, backup: &Path) -> Result<Vec<String>, Error> {
    let address = Address::read(data)?;
    if address == Address::Embedded {
        return Ok(vec![]);
    }
    let (home, copy) = (Home::at(&address, data), Home::at(&Address::Embedded, backup));
    home.each_page(&Query::default(), async |page| copy.put(page).await).await?;
    Ok(home.broken().await)
}

/// Makes `address` the data folder's home. With `copies`, the records of its old home come along.
pub async fn connect(data: &Path, address: &Address, copies: bool) -> Result<Option<Moved>, Error> {
    let (new, all) = (Home::at(address, data), Query::default());
    new.page(&all, None, 1).await?;
    let old = if copies { Some(Address::read(data)?) } else { None };
    let Some(old) = old.filter(|old| old != address) else { return address.write(data).map(|()| None) };
    let from = Home::at(&old, data);
    from.each_page(&all, async |page| new.merge(page).await.map(drop)).await.map_err(|cause| {
        failed(format_args!("{cause}\nMemory is still in {old}. To leave its records behind, add --no-copy."))
    })?;
    address.write(data)?;
    // Again, for what a worker has written meanwhile. Only our own file is emptied: the other homes are the user's.
    let take_along = async |page: Vec<Record>| {
        let ids = if old == Address::Embedded { page.iter().map(|record| record.id.clone()).collect() } else { vec![] };
        new.merge(page).await?;
        from.forget(ids).await
    };
    let records = from.each_page(&all, take_along).await?;
    Ok(Some(Moved { records, broken: from.broken().await, from: old }))
}
