"""Writes the benchmark's tables: generate.py DIRECTORY.

TPC-DS at scale factor 1 and a few synthetic tables, as DuckDB writes Parquet and CSV and as
Spark, through Java ORC, writes ORC.
"""

import os
import sys
import tempfile
from pathlib import Path

import duckdb
from duckdb_extensions import import_extension
from pyspark.sql import SparkSession

WIDE_COLUMN_KINDS = [
    "(hash(i, {n}) % 1000)::INT",
    "(hash(i, {n}) % 1000000 / 100)::DECIMAL(9, 2)",
    "'code-' || hash(i, {n}) % 200",
    "hash(i, {n}) % 100000 / 7.0",
]
WIDE_COLUMNS = ", ".join(f"{WIDE_COLUMN_KINDS[n % 4].format(n=n)} AS c{n}" for n in range(1000))
EVENTS = """
    SELECT (hash(i) >> 1)::BIGINT AS id,
           TIMESTAMP '2024-01-01' + to_microseconds((hash(i, 1) % 3e13)::BIGINT) AS seen,
           hash(i, 2) / 1e17 AS score,
           md5(i::VARCHAR)::UUID::VARCHAR AS token,
           'https://example.com/' || md5((hash(i, 3) % 300000)::VARCHAR) AS page,
           'user' || hash(i, 4) % 100000 || '@example.org' AS email,
           ['new', 'paid', 'Paid', 'sent', NULL][(hash(i, 5) % 5 + 1)::INT] AS status
    FROM range({rows}) t(i)"""
SYNTHETIC = {
    "wide": f"SELECT {WIDE_COLUMNS} FROM range(20000) t(i)",
    "events": EVENTS.format(rows=2_000_000),
}
TENFOLD = {
    # Each copy has its own tickets and customers, as a larger scale factor would.
    "store_sales": """
        SELECT s.* REPLACE (ss_ticket_number + 240000 * n AS ss_ticket_number,
                            ss_customer_sk + 100000 * n AS ss_customer_sk)
        FROM store_sales s, range(10) t(n)""",
    "events": EVENTS.format(rows=20_000_000),
}
EVERY_CODEC = ["none", "zlib", "snappy", "zstd", "lz4"]
ORC_CODECS = {
    "store_sales": EVERY_CODEC,
    "customer": EVERY_CODEC,
    "customer_address": ["zstd"],
    "item": ["zstd"],
    "catalog_sales": ["zstd"],
    "wide": ["zstd"],
    "events": ["zstd"],
}


def write_parquet_and_csv(data: Path) -> None:
    for folder in ("parquet", "csv", "tenfold"):
        (data / folder).mkdir(parents=True, exist_ok=True)
    import_extension("tpcds")
    with duckdb.connect() as database:
        database.execute("LOAD tpcds; CALL dsdgen(sf=1)")
        for table, query in SYNTHETIC.items():
            database.execute(f"CREATE TABLE {table} AS {query}")
        for (table,) in database.execute("SHOW TABLES").fetchall():
            database.execute(f"COPY {table} TO ?", [str(data / "parquet" / f"{table}.parquet")])
            if table in ORC_CODECS:
                database.execute(f"COPY {table} TO ?", [str(data / "csv" / f"{table}.csv")])
        for table, query in TENFOLD.items():
            database.execute(f"COPY ({query}) TO ?", [str(data / "tenfold" / f"{table}.parquet")])


def write_orc(data: Path) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as warehouse:
        spark = (
            SparkSession.builder.master("local[2]")
            .config("spark.driver.memory", "6g")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.sql.parquet.inferTimestampNTZ.enabled", "false")
            .config("spark.sql.warehouse.dir", warehouse)
            .getOrCreate()
        )
        for table, codecs in ORC_CODECS.items():
            rows = spark.read.parquet(str(data / "parquet" / f"{table}.parquet"))
            for codec in codecs:
                rows.write.orc(str(data / f"orc-{codec}" / table), "overwrite", compression=codec)
        spark.stop()


if __name__ == "__main__":
    directory = Path(sys.argv[1]).resolve()
    write_parquet_and_csv(directory)
    write_orc(directory)
