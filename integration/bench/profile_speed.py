"""Times `combwise profile` beside its peers: profile_speed.py COMBWISE DATA [TABLE...].

Combwise is timed as a whole process. The peers are timed warm, inside theirs, and get Parquet
where we get ORC, which they cannot read.
"""

import sys
from pathlib import Path
from statistics import median

from timing import print_header, print_row, run_combwise, run_script

TABLES = ["store_sales", "catalog_sales", "customer", "customer_address", "item", "events", "wide"]
PEERS = ["Polars", "DuckDB"]
PEER_RUNS = 3


def compare(combwise: str, data: Path, table: str) -> None:
    parquet, csv = data / "parquet" / f"{table}.parquet", data / "csv" / f"{table}.csv"
    cases = {
        parquet: {"zstd ORC": data / "orc-zstd" / table, "Parquet": parquet},
        csv: {"CSV": csv},
    }
    for theirs, sources in cases.items():
        peers = [run_script("peers.py", peer, theirs, PEER_RUNS).result for peer in PEERS]
        for label, source in sources.items():
            ours = run_combwise(combwise, "profile", source)
            columns = ours.result["tables"][0]["columns"]
            counts = {c["name"]: [c["nulls"], c["distinct"]] for c in columns}
            exact = all(column["exact"] for column in columns)
            if not exact or all(counts != peer["columns"] for peer in peers):
                sys.exit(f"{source}: our nulls and distinct counts are not the peers'")
            times = [median(peer["seconds"]) for peer in peers]
            cells = [table, label, *(f"{seconds:.3f}" for seconds in [ours.seconds, *times])]
            print_row(*cells, f"{min(times) / ours.seconds:.1f}x", ours.peak_mib)


def scale(combwise: str, data: Path) -> None:
    print_header("Table", "Rows", "Seconds", "Growth", "Peak MiB", "Exact columns")
    for table in ("store_sales", "events"):
        base = None
        for source in (
            data / "parquet" / f"{table}.parquet",
            data / "tenfold" / f"{table}.parquet",
        ):
            run = run_combwise(combwise, "profile", source)
            base = base or run.seconds
            columns = run.result["tables"][0]["columns"]
            exact = f"{sum(column['exact'] for column in columns)} of {len(columns)}"
            figures = [
                f"{run.seconds:.2f}",
                f"{run.seconds / base:.1f}x",
                run.peak_mib,
            ]
            print_row(table, f"{columns[0]['rows']:,}", *figures, exact)


def main(combwise: str, data: Path, tables: list[str]) -> None:
    print_header("Table", "Format", "Combwise, s", *(f"{p}, s" for p in PEERS), "Ratio", "Peak MiB")
    for table in tables or TABLES:
        compare(combwise, data, table)
    if not tables:
        scale(combwise, data)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
