//! The native library: one module for each Java class that has native methods.
//! docs/native-library.md says who owns which memory.

mod batch;
mod guard;
mod hook;
mod logger;
mod native_library;
mod overlaps;
mod result;
mod string_pairs;
mod summaries;
