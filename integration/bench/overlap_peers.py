"""The peers' exact overlap of every cross-table pair: count values once, then join on the value.

overlap_peers.py PEER FILE... prints {"seconds", "pairs", "jaccard_sum"} as JSON, from one run.
"""

import json
import sys
import time

import duckdb
import polars as pl
from timing import THREADS

# The pairs that share a value, and the sum of their Jaccard similarities.
Result = tuple[int, float]


def with_duckdb(paths: list[str]) -> Result:
    with duckdb.connect(config={"threads": THREADS}) as database:
        database.execute("CREATE TABLE counts (t SMALLINT, c SMALLINT, v VARCHAR, n BIGINT)")
        tables = [(at, database.read_parquet(path)) for at, path in enumerate(paths)]
        columns = [(at, table, name) for at, table in tables for name in table.columns]
        for number, (at, table, name) in enumerate(columns):
            counted = table.filter(f"{name} NOTNULL").aggregate(f"{name} v, count(*) n")
            text = "v::VARCHAR"
            if table.select(name).types[0].id == "decimal":
                text = f"rtrim(rtrim({text}, '0'), '.')"
            counted.select(f"{at}, {number}, {text}, n").insert_into("counts")
        rows = database.sql("""
            WITH sizes AS (SELECT c, count(*) d, sum(n) r FROM counts GROUP BY c),
                 shared AS (SELECT x.c a, y.c b, count(*) i, sum(x.n) ra, sum(y.n) rb
                            FROM counts x JOIN counts y ON x.v = y.v AND x.t < y.t GROUP BY 1, 2)
            SELECT i / (p.d + q.d - i), ra / p.r, rb / q.r
            FROM shared JOIN sizes p ON p.c = a JOIN sizes q ON q.c = b""").fetchall()
        return len(rows), sum(row[0] for row in rows)


def with_polars(paths: list[str]) -> Result:
    def counts(path: str, side: str) -> pl.DataFrame:
        table, parts = pl.scan_parquet(path), []
        for number, (name, kind) in enumerate(table.collect_schema().items()):
            text = pl.col(name).cast(pl.String)
            if kind.is_decimal():
                text = text.str.strip_chars_end("0").str.strip_chars_end(".")
            counted = table.group_by(name).len().drop_nulls()
            column = pl.lit(number, pl.Int16).alias(side)
            parts.append(counted.select(column, text.alias("v"), pl.col("len").alias(f"n{side}")))
        return pl.concat(pl.collect_all(parts))

    left, right = counts(paths[0], "a"), counts(paths[1], "b")
    pairs = left.join(right, on="v").group_by("a", "b").agg(pl.len().alias("i"), pl.sum("na", "nb"))
    for counted, side in ((left, "a"), (right, "b")):
        pairs = pairs.join(counted.group_by(side).agg(pl.len().alias(f"d{side}")), on=side)
    return pairs.height, float((pairs["i"] / (pairs["da"] + pairs["db"] - pairs["i"])).sum())


if __name__ == "__main__":
    job, files = {"DuckDB": with_duckdb, "Polars": with_polars}[sys.argv[1]], sys.argv[2:]
    # A short job is timed warm.
    for _ in range(3 if len(files) == 2 else 1):
        start = time.perf_counter()
        found, total = job(files)
        seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "pairs": found, "jaccard_sum": total}))
