"""The peers' exact profiles, written with value counts: their fastest form.

Each computes nulls, min, max, shortest and longest length, distinct count, the ten most frequent
values and, for numbers, mean, standard deviation and quartiles. Run as a program, this times one
peer in a process of its own: peers.py PEER FILE RUNS prints {"seconds", "columns"} as JSON.
"""

import json
import sys
import time
from collections.abc import Callable

import duckdb
import polars as pl
from timing import THREADS

QUARTILES = [0.25, 0.5, 0.75]

# The nulls and the distinct count of each column, to check against ours.
Counts = dict[str, tuple[int, int]]


def polars_profile(path: str) -> Counts:
    # A CSV file is parsed once; Parquet is cheapest column by column.
    is_csv = path.endswith(".csv")
    table = pl.read_csv(path, try_parse_dates=True).lazy() if is_csv else pl.scan_parquet(path)
    value, rows = pl.col("value"), pl.col("len")
    result = {}
    for name, kind in table.collect_schema().items():
        counts = table.group_by(pl.col(name).alias("value")).len().collect()
        nulls = counts.filter(value.is_null())["len"].sum()
        counts = counts.drop_nulls()
        figures = [value.min(), value.max()]
        # Like us, it leaves out the lengths of floats and dates, which are slow to print.
        if not (kind.is_float() or kind.is_temporal()):
            length = value.cast(pl.String).str.len_chars()
            figures += [length.min(), length.max()]
        if kind.is_numeric():
            counts, number = counts.sort("value"), value.cast(pl.Float64)
            mean = (number * rows).sum() / rows.sum()
            figures += [mean, (((number - mean) ** 2 * rows).sum() / (rows.sum() - 1)).sqrt()]
            figures += [value.filter(rows.cum_sum() >= q * rows.sum()).first() for q in QUARTILES]
        counts.select(figure.alias(str(at)) for at, figure in enumerate(figures))
        counts.top_k(10, by="len")
        result[name] = (int(nulls), counts.height)
    return result


def duckdb_profile(path: str) -> Counts:
    with duckdb.connect(config={"threads": THREADS}) as database:
        source = database.read_csv(path) if path.endswith(".csv") else database.read_parquet(path)
        if path.endswith(".csv"):
            source.create("source")
        else:
            source.create_view("source")
        result = {}
        for name, kind in zip(source.columns, source.types, strict=True):
            row = database.execute(duckdb_query(name, kind.id)).fetchall()[0]
            result[name] = (row[0], row[1])
        return result


def duckdb_query(column: str, kind: str) -> str:
    figures = ["count(*)", "min(v)", "max(v)", "max_by((v, n), n, 10)"]
    share = "0"
    if kind not in ("double", "date", "timestamp"):
        figures += ["min(length(v::VARCHAR))", "max(length(v::VARCHAR))"]
    if kind in ("integer", "bigint", "decimal", "double"):
        total = "sum(v::DOUBLE * n)"
        figures += [f"{total} / sum(n)"]
        figures += [f"sqrt(abs(sum(v::DOUBLE ** 2 * n) - {total} ** 2 / sum(n)) / (sum(n) - 1))"]
        figures += [f"min(v) FILTER (share >= {q})" for q in QUARTILES]
        share = "sum(n) OVER (ORDER BY v ROWS UNBOUNDED PRECEDING) / sum(n) OVER ()"
    return f"""
        WITH counts AS MATERIALIZED (SELECT "{column}" v, count(*) n FROM source GROUP BY 1)
        SELECT (SELECT coalesce(sum(n), 0) FROM counts WHERE v IS NULL), {", ".join(figures)}
        FROM (SELECT *, {share} AS share FROM counts WHERE v IS NOT NULL)"""


PEERS: dict[str, Callable[[str], Counts]] = {"Polars": polars_profile, "DuckDB": duckdb_profile}


def main(peer: str, path: str, runs: int) -> None:
    columns = PEERS[peer](path)
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        PEERS[peer](path)
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": seconds, "columns": columns}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
