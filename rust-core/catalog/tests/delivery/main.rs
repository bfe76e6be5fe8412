//! From Hive's events to the graph: order, faults and repair, against a metastore in memory.
#![cfg(test)]

mod faults;
mod held;
mod identity;
mod interrupted;
mod late_lineage;
mod limits;
mod lineage;
mod repair;
mod simulation;
mod site;
mod stock_names;
mod warehouse;
