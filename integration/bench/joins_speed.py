"""Times `combwise joins` and scores its foreign keys: joins_speed.py COMBWISE DATA."""

import csv
import itertools
import math
import os
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from schemas import write_schemas
from timing import print_header, print_row, run_combwise, run_script

# The child's table and column, then the parent's.
Key = tuple[str, ...]
PUBLIC_DATA = Path(os.environ.get("COMBWISE_TEST_DATA", "../shared/data")) / "foreign-keys"


def compare(combwise: str, label: str, files: list[Path], peers: list[str]) -> None:
    ours = run_combwise(combwise, "joins", "--all-pairs", *files, runs=3)
    pairs = ours.result["joins"]
    shared = [pair["jaccard"] for pair in pairs if pair["shared"]]
    for peer in peers:
        theirs = run_script("overlap_peers.py", peer, *files)
        found, total, seconds = (theirs.result[key] for key in ("pairs", "jaccard_sum", "seconds"))
        if found != len(shared) or not math.isclose(total, sum(shared)):
            sys.exit(
                f"{label}: {peer} has {found} pairs and {total}, we {len(shared)}, {sum(shared)}"
            )
        times = f"{ours.seconds:.2f}", peer, f"{seconds:.2f}", f"{seconds / ours.seconds:.1f}x"
        print_row(label, f"{len(pairs):,}", *times, f"{ours.peak_mib} / {theirs.peak_mib}")


def score(combwise: str, label: str, files: list[Path], keys: set[Key], ignored: set[Key]) -> None:
    run = run_combwise(combwise, "joins", *files, runs=1)

    def ends(join: dict[str, Any]) -> Key:
        return tuple(join[side][part] for side in ("left", "right") for part in ("table", "column"))

    single = [join for join in run.result["joins"] if "column" in join["left"]]
    found = {ends(join) for join in single if join["foreign_key"]} - ignored
    right = len(found & keys)
    f1 = f"{2 * right / (len(found) + len(keys)):.3f}"
    print_row(label, len(keys), right, len(found) - right, f1, f"{run.seconds:.2f}", run.peak_mib)


def read_keys(path: Path) -> set[Key]:
    return (
        set(map(tuple, list(csv.reader(path.open(), "excel-tab"))[1:])) if path.exists() else set()
    )


def accuracy(combwise: str, tpcds: list[Path], scratch: Path) -> None:
    print_header("Schema", "Declared keys", "Found", "False", "F1", "Seconds", "Peak MiB")
    for name, keys in write_schemas(scratch).items():
        score(combwise, f"{name} (held out)", sorted((scratch / name).iterdir()), set(keys), set())
    if not PUBLIC_DATA.is_dir():
        print(f"Skipped the public schemas: {PUBLIC_DATA} is absent")
        return
    score(combwise, "TPC-DS", tpcds, read_keys(PUBLIC_DATA / "tpcds.tsv"), set())
    for folder in sorted(path for path in PUBLIC_DATA.iterdir() if path.is_dir()):
        declared, ignored = (
            read_keys(folder / f"{kind}_keys.tsv") for kind in ("foreign", "ignored")
        )
        score(combwise, folder.name, sorted(folder.glob("*.csv")), declared, ignored)


def write_warehouse(directory: Path, tables: int) -> None:
    """Tables of 20 columns: an id from 1, three foreign keys, small integers, codes and labels."""
    rng = random.Random(1)
    syllables = ["".join(letters) for letters in itertools.product("bcdfgklmnprstvz", "aeiou")]

    def word() -> str:
        return "".join(rng.choices(syllables, k=4))

    sizes = {word(): rng.randrange(200, 2000) for _ in range(tables)}
    directory.mkdir()
    for table, rows in sizes.items():
        columns: dict[str, list[Any]] = {"id": list(range(1, rows + 1))}
        for parent in rng.sample([other for other in sizes if other != table], 3):
            columns[f"{parent}_id"] = rng.choices(range(1, sizes[parent] + 1), k=rows)
        for _ in range(8):
            columns[word()] = rng.choices(range(rng.choice([5, 100, 5000])), k=rows)
            columns[word()] = rng.choices([word() for _ in range(rng.choice([3, 300]))], k=rows)
        with (directory / f"{table}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def growth(combwise: str, scratch: Path) -> None:
    print_header("Columns", "Planted keys", "Reported keys", "Seconds", "Peak MiB")
    for tables in (50, 500):
        write_warehouse(scratch / str(tables), tables)
        run = run_combwise(combwise, "joins", "--warehouse", scratch / str(tables), runs=3)
        found = sum(join["foreign_key"] for join in run.result["joins"])
        print_row(f"{20 * tables:,}", 3 * tables, found, f"{run.seconds:.2f}", run.peak_mib)


def main(combwise: str, data: Path) -> None:
    tpcds = sorted(
        path for path in (data / "parquet").iterdir() if path.stem not in ("events", "wide")
    )
    two = [path for path in tpcds if path.stem in ("promotion", "store_sales")]
    kept = run_combwise(combwise, "joins", "--header-threshold", 0.5, *two, runs=1).result["joins"]
    print(f"\nA header threshold of 0.5 keeps {len(kept)} pairs of promotion and store_sales.")
    print_header(
        "Tables", "Pairs", "Combwise, s", "Peer", "Peer, s", "Ratio", "Peak MiB, ours / its"
    )
    compare(combwise, "promotion, store_sales", two, ["Polars", "DuckDB"])
    compare(combwise, "All 24", tpcds, ["DuckDB"])
    with tempfile.TemporaryDirectory() as scratch:
        accuracy(combwise, tpcds, Path(scratch))
        growth(combwise, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
