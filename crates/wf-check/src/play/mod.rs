//! Conversations with the real engine: following a plan, or straying from one at random.

mod campaign;
mod guide;
mod model;
mod moves;
mod player;
mod promises;
mod record;
mod shrink;
mod table;
#[cfg(test)]
mod tests;
mod tools;

pub use campaign::{Campaign, CampaignResult, Failure};
pub(crate) use player::follow;
