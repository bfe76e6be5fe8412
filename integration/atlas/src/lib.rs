//! An Atlas for tests: a strict fake, or the real server that `ATLAS_URL` names.

mod client;
mod fake;

pub use client::{Reply, TestAtlas};
pub use fake::{
    Active, Counts, Down, FakeAtlas, Faults, Mutation, Operation, PASSWORD, TOKEN, USER,
    stock_types,
};
