//! The summaries that threads are filling, kept within one memory budget.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, RwLock};

use arrow_array::Array;
use combwise_core::{HiveType, Result, Summary};

use crate::lock;

pub(crate) struct Summaries<'a> {
    columns: Vec<Column<'a>>,
    budget: usize,
    used: AtomicUsize,
    /// The budget, or more once it has proved too small even for sketches.
    limit: AtomicUsize,
    /// Shared by the threads that are finishing columns, and held alone to relieve.
    finishing: RwLock<()>,
}

struct Column<'a> {
    hive_type: &'a HiveType,
    /// A thread fills the first that is free, so a second exists only if two threads met here.
    partials: Vec<Mutex<Option<Box<Summary>>>>,
    size: AtomicUsize,
}

impl<'a> Summaries<'a> {
    pub fn new(types: impl Iterator<Item = &'a HiveType>, budget: usize) -> Self {
        let column = |hive_type| {
            let partials = (0..rayon::current_num_threads()).map(|_| Mutex::new(None)).collect();
            Column { hive_type, partials, size: 0.into() }
        };
        Self {
            columns: types.map(column).collect(),
            budget,
            used: 0.into(),
            limit: budget.into(),
            finishing: RwLock::new(()),
        }
    }

    pub fn add(&self, column: usize, array: &dyn Array) -> Result<()> {
        let column = &self.columns[column];
        let free = column.partials.iter().find_map(|partial| partial.try_lock().ok());
        let mut partial = free.unwrap_or_else(|| lock(&column.partials[0]));
        self.change(column, &mut partial, |summary| summary.add(array))?;
        drop(partial);
        if self.used.load(Relaxed) > self.limit.load(Relaxed) {
            self.relieve()?;
        }
        Ok(())
    }

    pub fn size(&self, column: usize) -> usize {
        self.columns[column].size.load(Relaxed)
    }

    /// Hands over a complete column. Its memory counts until `finish` returns.
    pub fn finish<T>(&self, column: usize, finish: impl FnOnce(Summary) -> T) -> Result<T> {
        let _shared = self.finishing.read().unwrap_or_else(PoisonError::into_inner);
        let (reserved, column) = (self.size(column), &self.columns[column]);
        self.used.fetch_add(reserved, Relaxed);
        let summary = self.with_merged(column, |summary| {
            Ok(std::mem::replace(summary, Summary::new(column.hive_type)))
        });
        let finished = summary.map(finish);
        self.used.fetch_sub(reserved, Relaxed);
        finished
    }

    /// First gives back spare memory, then turns the largest summaries into sketches.
    fn relieve(&self) -> Result<()> {
        // Columns that are being finished will free their memory, which beats losing exactness.
        let _alone = self.finishing.write().unwrap_or_else(PoisonError::into_inner);
        if self.used.load(Relaxed) <= self.limit.load(Relaxed) {
            return Ok(());
        }
        // Some way below the budget, or the next batch would bring us back here.
        let target = self.budget - self.budget / 8;
        for may_sketch in [false, true] {
            let mut columns: Vec<&Column> =
                self.columns.iter().filter(|column| column.size.load(Relaxed) > 0).collect();
            columns.sort_by_cached_key(|column| Reverse(column.size.load(Relaxed)));
            for column in columns {
                let excess = self.used.load(Relaxed).saturating_sub(target);
                if excess == 0 {
                    break;
                }
                self.with_merged(column, |summary| {
                    summary.compact();
                    if may_sketch {
                        summary.fit(summary.heap_size().saturating_sub(excess));
                    }
                    Ok(())
                })?;
            }
        }
        let floor = self.used.load(Relaxed);
        self.limit
            .store(if floor > target { self.budget.max(2 * floor) } else { self.budget }, Relaxed);
        Ok(())
    }

    fn with_merged<T>(
        &self,
        column: &Column,
        work: impl FnOnce(&mut Summary) -> Result<T>,
    ) -> Result<T> {
        let mut first = lock(&column.partials[0]);
        for other in column.partials[1..].iter().filter_map(|partial| lock(partial).take()) {
            self.account(column, other.heap_size(), 0);
            self.change(column, &mut first, |summary| summary.merge(*other))?;
        }
        self.change(column, &mut first, work)
    }

    fn change<T>(
        &self,
        column: &Column,
        partial: &mut Option<Box<Summary>>,
        work: impl FnOnce(&mut Summary) -> T,
    ) -> T {
        let before = partial.as_deref().map_or(0, Summary::heap_size);
        let summary = partial.get_or_insert_with(|| Box::new(Summary::new(column.hive_type)));
        let result = work(summary);
        self.account(column, before, summary.heap_size());
        result
    }

    fn account(&self, column: &Column, before: usize, after: usize) {
        for total in [&column.size, &self.used] {
            total.fetch_add(after.wrapping_sub(before), Relaxed);
        }
    }
}
