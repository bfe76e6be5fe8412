"""`--where` against DuckDB's WHERE, on files with the statistics of several writers."""

import os
import random
import subprocess

import duckdb
import polars
import pyarrow.orc
import pyarrow.parquet
import pytest

ROWS = 30_000
GROUP = 3000
# `n` rises through zero, with some noise.
COLUMNS = {
    "tiny": "(n // 130)::TINYINT",
    "big": "n * 600000000000001",
    "price": "(n / 100)::DECIMAL(9, 2)",
    "huge": "(n::HUGEINT * 10000000000000000007)::DECIMAL(38, 4)",
    "ratio": "CASE WHEN n % 4001 = 0 THEN 'NaN'::DOUBLE ELSE n / 7e0 END",
    "real": "(n / 7)::FLOAT",
    "flag": "n > 5000",
    "day": "DATE '1900-01-01' + (n * 9)::INT",
    "moment": "TIMESTAMP '1970-01-01' + to_microseconds(n * 98765432101)",
    "label": "['a', 'z', 'é', '日', '😀'][(n + 15000) // 7000 + 1] || repeat('x', n % 2 * 80) || n",
    "code": "'c' || hash(n) % 50000",
}
PLAIN = [name for name in COLUMNS if name != "ratio"]


def with_duckdb(table, path):
    duckdb.from_arrow(table).write_parquet(str(path), row_group_size=GROUP)


def with_polars(table, path):
    polars.DataFrame(table).write_parquet(path, row_group_size=GROUP, data_page_size=4000)


def with_arrow(table, path):
    options = {"write_page_index": True, "data_page_size": 2000, "write_batch_size": 200}
    pyarrow.parquet.write_table(table, path, row_group_size=GROUP, **options)


def with_orc(table, path):
    options = {"row_index_stride": 1000, "stripe_size": 1 << 19, "compression": "zstd"}
    blooms = list(range(1, table.num_columns + 1))
    pyarrow.orc.write_table(table, path, bloom_filter_columns=blooms, **options)


@pytest.fixture(scope="module")
def database():
    items = [
        f"CASE WHEN hash(id // 2000, {at}) % 4 * 40 <= hash(id, {at}) % 120 THEN {sql} END"
        f' AS "{name}"'
        for at, (name, sql) in enumerate(COLUMNS.items())
    ]
    numbers = f"SELECT id, id - {ROWS // 2} + (hash(id) % 50)::INT AS n FROM range({ROWS}) t(id)"
    with duckdb.connect() as database:
        database.execute(f"CREATE TABLE t AS SELECT id, {', '.join(items)} FROM ({numbers})")
        yield database


@pytest.mark.parametrize("write", [with_duckdb, with_polars, with_arrow, with_orc])
def test_rows_are_those_of_duckdb(database, write, tmp_path):
    path, choice = tmp_path / "t", random.Random(write.__name__).choice
    write(database.execute("FROM t ORDER BY id").to_arrow_table(), path)
    skipping = set()
    for name in COLUMNS:
        values = database.execute(f'SELECT "{name}"::VARCHAR FROM t WHERE "{name}" NOTNULL')
        texts = [text.replace("nan", "NaN") for (text,) in values.fetchall()]
        tests = [f"{sign} '{choice(texts)}'" for sign in ["=", "=", "<", "<=", ">", ">=", "<>"]]
        for test in [*tests, "IS NULL", "IS NOT NULL"]:
            command = [os.environ["COMBWISE"], "cat", path, "--columns", "id", "--where"]
            ours = subprocess.run([*command, f"{name} {test}"], capture_output=True, check=True)
            theirs = database.execute(f'SELECT id FROM t WHERE "{name}" {test} ORDER BY id')
            is_same = [(int(line),) for line in ours.stdout.split()[1:]] == theirs.fetchall()
            assert is_same, f"{name} {test}"
            if b"skipped" in ours.stderr and test in tests:
                skipping.add(name)
    assert skipping >= set(PLAIN)
