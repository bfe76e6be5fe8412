//! Atlas as a [`Graph`], over its REST API.

use combwise_core::{Result, bail};

use crate::graph::Graph;

/// Where Atlas is, and how to log in.
pub struct Servers;

/// Sends nothing until the first call, which also publishes our types if they are missing.
pub fn connect(_servers: &Servers) -> Result<Box<dyn Graph + Send>> {
    bail!("not built yet")
}
