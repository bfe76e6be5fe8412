//! What one task of a spread profile costs, on one thread: its scan, its bytes and their merging.
//! The arguments are table directories, each of which is read as two tasks.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use combwise_core::{Result, Summary};
use combwise_jobs::spread::{Options, Origin, Sizing, Task, Work};
use combwise_scan::{Source, Storage};

const BUDGET: usize = 64 << 20;
const RUNS: usize = 5;
const MIB: f64 = (1 << 20) as f64;

type Summaries = BTreeMap<usize, Vec<u8>>;

fn main() -> Result<()> {
    println!(
        "| Table | Columns | Files, MiB | Scan, ms | Summaries, MiB | Merge, ms | Into sketches, ms |"
    );
    println!("| --- | --: | --: | --: | --: | --: | --: |");
    std::env::args().skip(1).try_for_each(|path| measure(Path::new(&path)))
}

fn measure(path: &Path) -> Result<()> {
    let origin = Origin::of_path(&Source::at(path), &Options::default())?;
    let (name, columns) = (origin.name(), origin.select(&Options::default())?);
    let halves = Sizing { bytes: u64::MAX, slots: 2, most: 2 };
    let plan = origin.plan(&Storage::default(), None, &[], halves)?;
    let scan_all =
        || plan.tasks.iter().map(|task| scan(task, &columns)).collect::<Result<Vec<_>>>();
    let (all, tasks) = (scan_all()?, plan.tasks.len() as f64);
    let bytes: usize = all.iter().flat_map(Summaries::values).map(Vec::len).sum();
    let scanning = fastest(|| timed(|| scan_all().map(drop)))?;
    println!(
        "| {name} | {} | {:.0} | {:.0} | {:.1} | {:.0} | {:.0} |",
        columns.len(),
        plan.bytes as f64 / tasks / MIB,
        scanning / tasks,
        bytes as f64 / tasks / MIB,
        fastest(|| merge(&all, BUDGET))? / tasks,
        fastest(|| merge(&all, 0))? / tasks,
    );
    Ok(())
}

fn scan(task: &Task, columns: &[usize]) -> Result<Summaries> {
    let work = Work::Each(columns.to_vec());
    let mut stream = task.clone().summaries(Storage::default(), work, BUDGET, 1)?;
    std::iter::from_fn(|| stream.take().transpose()).collect()
}

/// The time to merge every task into totals that hold one already, within `budget` for each.
fn merge(tasks: &[Summaries], budget: usize) -> Result<f64> {
    let of_column = |(column, first): (&usize, &Vec<u8>)| {
        let mut total = Summary::from_bytes(first)?;
        total.fit(budget);
        timed(|| {
            for task in tasks {
                total.merge(Summary::from_bytes(&task[column])?)?;
                total.fit(budget);
            }
            total.compact();
            Ok(())
        })
    };
    tasks[0].iter().map(of_column).sum()
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1e3)
}

fn fastest(run: impl Fn() -> Result<f64>) -> Result<f64> {
    (0..RUNS).try_fold(f64::MAX, |best, _| Ok(best.min(run()?)))
}
