"""Times `combwise profile` beside its peers: profile_speed.py COMBWISE DATA [TABLE...].

Combwise is timed as a whole process. The peers are timed warm, inside theirs, and get Parquet
where we get ORC, which they cannot read.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

TABLES = ["store_sales", "catalog_sales", "customer", "customer_address", "item", "events", "wide"]
PEERS = ["Polars", "DuckDB"]
RUNS = 5
PEER_RUNS = 3
MIB = 1 << 20


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    table: dict[str, Any]


def run_once(combwise: str, source: Path, *options: str) -> Run:
    command = [combwise, "profile", str(source), "--threads", "2", "--format", "json", *options]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        output.seek(0)
        return Run(seconds, usage.ru_maxrss * 1024, json.load(output)["tables"][0])


def run_combwise(combwise: str, source: Path, *options: str) -> Run:
    runs = [run_once(combwise, source, *options) for _ in range(RUNS + 1)][1:]
    peak = max(run.peak_bytes for run in runs)
    return Run(median(run.seconds for run in runs), peak, runs[0].table)


def run_peer(peer: str, source: Path) -> tuple[float, dict[str, list[int]]]:
    script = Path(__file__).with_name("peers.py")
    output = subprocess.check_output([sys.executable, script, peer, source, str(PEER_RUNS)])
    result = json.loads(output)
    return median(result["seconds"]), result["columns"]


def compare(combwise: str, data: Path, table: str) -> None:
    parquet, csv = data / "parquet" / f"{table}.parquet", data / "csv" / f"{table}.csv"
    cases = {
        parquet: {"zstd ORC": data / "orc-zstd" / table, "Parquet": parquet},
        csv: {"CSV": csv},
    }
    for theirs, sources in cases.items():
        peers = [run_peer(peer, theirs) for peer in PEERS]
        for label, source in sources.items():
            ours = run_combwise(combwise, source)
            counts = {c["name"]: [c["nulls"], c["distinct"]] for c in ours.table["columns"]}
            exact = all(column["exact"] for column in ours.table["columns"])
            if not exact or all(counts != columns for _, columns in peers):
                sys.exit(f"{source}: our nulls and distinct counts are not the peers'")
            times = [seconds for seconds, _ in peers]
            cells = [table, label, *(f"{seconds:.3f}" for seconds in [ours.seconds, *times])]
            print_row(*cells, f"{min(times) / ours.seconds:.1f}x", str(ours.peak_bytes // MIB))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def scale(combwise: str, data: Path) -> None:
    print_header("Table", "Rows", "Seconds", "Growth", "Peak MiB", "Exact columns")
    for table in ("store_sales", "events"):
        base = None
        for source in (
            data / "parquet" / f"{table}.parquet",
            data / "tenfold" / f"{table}.parquet",
        ):
            run = run_combwise(combwise, source)
            base = base or run.seconds
            columns = run.table["columns"]
            exact = f"{sum(column['exact'] for column in columns)} of {len(columns)}"
            figures = [
                f"{run.seconds:.2f}",
                f"{run.seconds / base:.1f}x",
                str(run.peak_bytes // MIB),
            ]
            print_row(table, f"{run.table['rows']:,}", *figures, exact)


def main(combwise: str, data: Path, tables: list[str]) -> None:
    print_header("Table", "Format", "Combwise, s", *(f"{p}, s" for p in PEERS), "Ratio", "Peak MiB")
    for table in tables or TABLES:
        compare(combwise, data, table)
    if not tables:
        scale(combwise, data)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
