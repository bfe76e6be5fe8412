//! What Combwise relies on in Atlas. It runs on the fake, and on the real server that `ATLAS_URL`
//! names, so that the two cannot drift apart.

#![cfg(test)]

mod entities;
mod links;
mod scene;
mod searches;
mod server;
