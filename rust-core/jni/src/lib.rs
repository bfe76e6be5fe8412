//! The native library: one module for each Java class that has native methods.
//! docs/native-library.md says who owns which memory.

mod arrays;
mod batch;
mod batch_scan;
mod guard;
mod handles;
mod hook;
mod logger;
mod native_library;
mod overlaps;
mod result;
mod scans;
mod string_pairs;
mod summaries;
mod summary_scan;
