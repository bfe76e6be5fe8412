//! On the driver: from a table to its tasks.

use combwise_core::filter::Filter;
use combwise_core::{Context, Field, Result, select_columns};
use combwise_scan::hive::{Description, Piece};
use combwise_scan::{Source, Storage};
use serde::{Deserialize, Serialize};

use super::{Options, Task};

/// Less than this is not worth a task.
const MIN_TASK_BYTES: u64 = 4 << 20;

/// A table whose columns are known.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Not listed until a filter has had the chance to rule out partitions.
    Described(Description),
    Listed(Piece),
}

/// How the host wants a table divided.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Sizing {
    /// The usual size of a task.
    pub bytes: u64,
    /// Tasks are smaller, if fewer than this many would leave the cluster idle.
    pub slots: u64,
    /// Tasks are larger, if there would be many more than this.
    pub most: u64,
}

pub struct Plan {
    /// At least one.
    pub tasks: Vec<Task>,
    /// The size of the files that they read.
    pub bytes: u64,
}

impl Origin {
    /// Reads the footer of each file, and all of any text.
    pub fn of_path(source: &Source, options: &Options) -> Result<Self> {
        let committed =
            options.assume_committed.then(|| Piece::of_committed(source, &options.text));
        let piece = committed.transpose()?.flatten();
        piece.map_or_else(|| Piece::of_path(source, &options.text), Ok).map(Self::Listed)
    }

    pub fn name(&self) -> String {
        match self {
            Self::Described(description) => description.sql_name().join("."),
            Self::Listed(piece) => piece.name().to_owned(),
        }
    }

    pub fn sql_name(&self) -> Vec<String> {
        match self {
            Self::Described(description) => description.sql_name(),
            Self::Listed(piece) => piece.sql_name().to_vec(),
        }
    }

    /// Fails for a table that cannot be read, such as a view.
    pub fn columns(&self) -> Result<Vec<Field>> {
        match self {
            Self::Described(description) => description.fields(),
            Self::Listed(piece) => piece.columns(),
        }
    }

    /// The positions of the columns that the options name. Fails if their filter does not fit.
    pub fn select(&self, options: &Options) -> Result<Vec<usize>> {
        let columns = self.columns()?;
        if let Some(filter) = &options.filter {
            filter.bind(&columns).context(|| format!("{}: the option where", self.name()))?;
        }
        select_columns(&self.name(), &columns, &options.columns)
    }

    /// `hints` are conditions that the host tests again, so one that is of no use is left out.
    pub fn plan(
        self,
        storage: &Storage,
        mut filter: Option<Filter>,
        hints: &[String],
        sizing: Sizing,
    ) -> Result<Plan> {
        let columns = self.columns()?;
        for hint in hints {
            let both = filter.as_ref().map_or(hint.clone(), |all| format!("({all}\n) AND {hint}"));
            let both = both.parse::<Filter>().ok().filter(|both| both.bind(&columns).is_ok());
            filter = both.or(filter);
        }
        let predicate = filter.as_ref().map(|filter| filter.bind(&columns)).transpose()?;
        let whole = match self {
            Self::Described(mut description) => {
                description.prune(|_| Ok(predicate))?;
                description.list(storage)?
            }
            Self::Listed(mut piece) => {
                predicate.map(|predicate| piece.prune(&predicate)).transpose()?;
                piece
            }
        };
        let filter = filter.map(|filter| filter.to_string());
        let pieces = whole.divide(sizing.task_bytes(whole.cost())).into_iter();
        let tasks = pieces.map(|piece| Task { piece, filter: filter.clone() }).collect();
        Ok(Plan { tasks, bytes: whole.bytes() })
    }
}

impl Sizing {
    fn task_bytes(self, total: u64) -> u64 {
        let share = |tasks: u64| total.div_ceil(tasks.max(1));
        self.bytes.min(share(self.slots).max(MIN_TASK_BYTES)).max(share(self.most))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_fill_the_cluster_but_are_neither_tiny_nor_too_many() {
        let sizing = Sizing { bytes: 128 << 20, slots: 8, most: 2048 };
        let totals = [1 << 20, 256 << 20, 100 << 30, 8 << 40];
        assert_eq!(totals.map(|total| sizing.task_bytes(total) >> 20), [4, 32, 128, 4096]);
    }
}
