//! How far each sign-in to the inspector has come. The journal keeps that, so it holds across restarts and workers.
//!
//! A sign-in is a meter, since the store changes and checks one in a single step. Its three totals count how often its
//! link was made, its link was used, and it was ended.

use wf_store::{Charge, StoreError, Totals};

use crate::{Error, Worker, random_id};

const OFFERED: Totals = [1, 0, 0];
const ACTIVE: Totals = [1, 1, 0];

fn meter(id: &str) -> String {
    format!("sign-in:{id}")
}

fn count(id: &str, add: Totals, limits: Option<Totals>) -> Charge {
    Charge { meter: meter(id), add, release: [0; 3], limits }
}

impl Worker {
    /// Gives the id of a new sign-in.
    pub async fn offer_sign_in(&self) -> Result<String, Error> {
        let id = random_id(16)?;
        self.parts.journal.store.charge(count(&id, OFFERED, None)).await?;
        Ok(id)
    }

    /// True for the first caller alone, and only if this journal has the offer.
    pub async fn accept_sign_in(&self, id: &str) -> Result<bool, Error> {
        let store = &self.parts.journal.store;
        if store.meter(&meter(id)).await? != OFFERED {
            return Ok(false);
        }
        match store.charge(count(id, [0, 1, 0], Some(ACTIVE))).await {
            Ok(()) => Ok(true),
            Err(StoreError::OverLimit { .. }) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn is_signed_in(&self, id: &str) -> Result<bool, Error> {
        Ok(self.parts.journal.store.meter(&meter(id)).await? == ACTIVE)
    }

    pub async fn end_sign_in(&self, id: &str) -> Result<(), Error> {
        Ok(self.parts.journal.store.charge(count(id, [0, 0, 1], None)).await?)
    }
}
