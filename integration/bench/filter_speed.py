"""Times `combwise profile --where` on store_sales: filter_speed.py COMBWISE DATA.

The table is written in the order of ss_ticket_number. Combwise is timed as a whole process, and
DuckDB warm, on Parquet, computing each column's nulls, distinct values, minimum and maximum.
"""

import sys
import time
from pathlib import Path
from statistics import median

import duckdb
from timing import THREADS, print_header, print_row, run_combwise

PEER_RUNS = 3
CONDITIONS = [
    "ss_ticket_number = 123456",
    "ss_ticket_number BETWEEN 100000 AND 100999",
    "ss_quantity > 50",
    "ss_quantity > 99 AND ss_net_profit < 0",
]


def duckdb_profile(parquet: Path, condition: str) -> tuple[float, int]:
    """The median time, and the number of rows."""
    figures = "count(COLUMNS(*)), count(DISTINCT COLUMNS(*)), min(COLUMNS(*)), max(COLUMNS(*))"
    query = f"SELECT count(*), {figures} FROM read_parquet(?) WHERE {condition}"
    seconds = []
    with duckdb.connect(config={"threads": THREADS}) as database:
        for _ in range(PEER_RUNS):
            start = time.perf_counter()
            rows = database.execute(query, [str(parquet)]).fetchall()[0][0]
            seconds.append(time.perf_counter() - start)
    return median(seconds), rows


def main(combwise: str, data: Path) -> None:
    parquet = data / "parquet" / "store_sales.parquet"
    sources = {"zstd ORC": data / "orc-zstd" / "store_sales", "Parquet": parquet}
    print_header("Condition", "Rows", "Format", "Seconds", "Against a full scan", "DuckDB, s")
    for condition in CONDITIONS:
        peer_seconds, rows = duckdb_profile(parquet, condition)
        for label, source in sources.items():
            full = run_combwise(combwise, "profile", source, runs=3)
            ours = run_combwise(combwise, "profile", source, "--where", condition)
            if ours.result["tables"][0]["rows"] != rows:
                sys.exit(f"{source}: our rows for {condition} are not DuckDB's")
            figures = [f"{ours.seconds:.3f}", f"{full.seconds / ours.seconds:.1f}x"]
            print_row(f"`{condition}`", f"{rows:,}", label, *figures, f"{peer_seconds:.3f}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
