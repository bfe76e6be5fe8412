//! From Hive's events to the graph: order, faults and repair, against a metastore in memory.
#![cfg(test)]

mod faults;
mod held;
mod identity;
mod late_lineage;
mod lineage;
mod repair;
mod simulation;
mod site;
mod stock_names;
mod warehouse;
