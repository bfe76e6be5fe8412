"""Every figure of `combwise profile` against DuckDB's SQL aggregates, from each format."""

import json
import os
import subprocess
from decimal import Decimal

import duckdb
import pyarrow.parquet
import pytest

ROWS = 150_000
COLUMNS = {
    "id": "i",
    "tiny": "(h % 256 - 128)::TINYINT",
    "skewed": "(1e6 / (1 + h % 5000))::INT",
    "spread": "h - 4611686018427387904",
    "price": "((h % 2000000 - 500000) / 100)::DECIMAL(9, 2)",
    "huge": "(h::HUGEINT * 1000000007 || '.' || h % 9999999967)::DECIMAL(38, 10)",
    "ratio": "(h % 70001) / 7e0 - 1000",
    "flag": "h % 3 = 0",
    "day": "DATE '0001-01-01' + (h % 3652059)::INT",
    "moment": "TIMESTAMP '0001-01-01' + to_microseconds(h % 315537897599999999)",
    "label": "['SP', 'sp', 'Sp ', 'São Paulo', 'a,\"b\"', 'two' || chr(10) || 'lines'][h % 6 + 1]",
    "code": "chr(65 + (h % 26)::INT) || '-' || h % 50000",
    "padded": "lpad((h % 3000)::VARCHAR, 4, '0')",
}
WRITERS = {
    "duckdb.parquet": "(FORMAT parquet, ROW_GROUP_SIZE 40000)",
    "v2.parquet": "(FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd)",
    "plain.csv": "(FORMAT csv)",
    "packed.csv.gz": "(FORMAT csv, DELIMITER ';')",
    "partitioned": "(FORMAT parquet, PARTITION_BY (tiny, flag))",
}


def combwise(*arguments):
    command = [os.environ["COMBWISE"], *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def profile(path, *options):
    return json.loads(combwise("profile", path, "--format", "json", *options))["tables"][0]


@pytest.fixture(scope="module")
def database():
    columns = [
        f"(SELECT if(hash(i, {at}, 1) % 20 > 0, {formula}, NULL) "
        f"FROM (SELECT (hash(i, {at}) >> 1)::BIGINT h)) AS {name}"
        for at, (name, formula) in enumerate(COLUMNS.items())
    ]
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE t AS SELECT {', '.join(columns)} FROM range({ROWS}) r(i)")
        yield connection


@pytest.fixture(scope="module")
def files(database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, options in WRITERS.items():
        database.execute(f"COPY t TO '{folder / name}' {options}")
    table = pyarrow.parquet.read_table(folder / "duckdb.parquet")
    pyarrow.parquet.write_table(
        table, folder / "int96.parquet", use_deprecated_int96_timestamps=True
    )
    return folder


def check_column(database, found):
    name = found["name"]
    kind = database.sql(f"SELECT {name} FROM t").types[0]

    def one(query, *parameters):
        return database.execute(query, parameters).fetchone()

    def typed(text):
        return one(f"SELECT ?::{kind}", text)[0]

    basics = f"count(*) - count({name}), count(DISTINCT {name}), min({name}), max({name})"
    ours = found["nulls"], found["distinct"], typed(found["min"]), typed(found["max"])
    assert found["exact"] and ours == one(f"SELECT {basics} FROM t"), name

    top = f"SELECT {name}, count(*) FROM t WHERE {name} NOTNULL GROUP BY 1 ORDER BY 2 DESC, 1"
    ours = [(typed(entry["value"]), entry["count"]) for entry in found["top"]]
    assert ours == database.sql(top).limit(10).fetchall(), name

    if kind.id in ("varchar", "decimal") or kind.id.endswith(("int", "integer")):
        length = f"length({name}::VARCHAR)"
        ours = found["min_length"], found["mean_length"], found["max_length"]
        theirs = one(f"SELECT min({length}), avg({length}), max({length}) FROM t")
        assert ours == pytest.approx(theirs), name
    if isinstance(typed(found["min"]), int | float | Decimal) and kind.id != "boolean":
        theirs = one(f"SELECT avg({name}::DOUBLE), stddev_samp({name}) FROM t")
        assert (found["mean"], found["stddev"]) == pytest.approx(theirs, rel=1e-9), name
    if kind.id == "varchar":
        check_shapes(database, found)
    elif kind.id != "boolean":
        ranks = [quantile["rank"] for quantile in found["quantiles"]]
        ours = [typed(quantile["value"]) for quantile in found["quantiles"]]
        assert len(ours) == 7 and ours == one(f"SELECT quantile_disc({name}, {ranks}) FROM t")[0]
        assert sum(entry["count"] for entry in found["histogram"]) == ROWS - found["nulls"]
        for entry in found["histogram"][:-1]:
            inside = f"SELECT count(*) FROM t WHERE {name} >= ?::{kind} AND {name} < ?::{kind}"
            assert (entry["count"],) == one(inside, entry["low"], entry["high"]), name


def check_shapes(database, found):
    shape = found["name"]
    for pattern, symbol in ((r"\p{Lu}", "A"), (r"\p{Ll}", "a"), (r"\d", "9")):
        shape = f"regexp_replace({shape}, '{pattern}', '{symbol}', 'g')"
    query = f"SELECT {shape} s, count(*) FROM t WHERE s NOTNULL GROUP BY 1 ORDER BY 2 DESC, 1"
    ours = [(entry["value"], entry["count"]) for entry in found["shapes"]]
    assert ours == database.sql(query).limit(10).fetchall()


@pytest.mark.parametrize("name", [*WRITERS, "int96.parquet"])
def test_every_figure_equals_sql(database, files, name):
    table = profile(files / name)
    assert table["rows"] == ROWS
    assert {column["name"] for column in table["columns"]} == set(COLUMNS)
    for column in table["columns"]:
        check_column(database, column)


def test_correlations_equal_sql(database, files):
    pairs = profile(files / "duckdb.parquet", "--correlations")["correlations"]
    assert len(pairs) == 21
    for pair in pairs:
        both = f"{pair['left']}::DOUBLE, {pair['right']}::DOUBLE"
        theirs = database.sql(f"SELECT corr({both}), regr_count({both}) FROM t").fetchone()
        assert (pair["r"], pair["rows"]) == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("name", ["duckdb.parquet", "plain.csv"])
def test_estimates_keep_their_bounds(database, files, name):
    estimated = [c for c in profile(files / name, "--memory", "2MiB")["columns"] if not c["exact"]]
    assert len(estimated) >= 4
    for found in estimated:
        column, bounds = found["name"], found["bounds"]
        distinct = database.sql(f"SELECT count(DISTINCT {column}) FROM t").fetchone()[0]
        assert found["distinct"] == pytest.approx(distinct, rel=0.0125)
        assert bounds["distinct_high"] <= ROWS - found["nulls"]
        kind = database.sql(f"SELECT {column} FROM t").types[0]
        for quantile in found["quantiles"]:
            shares = f"avg(({column} < $1::{kind})::INT), avg(({column} <= $1::{kind})::INT)"
            low, high = database.execute(f"SELECT {shares} FROM t", [quantile["value"]]).fetchone()
            assert low - bounds["rank_error"] <= quantile["rank"] <= high + bounds["rank_error"]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_cat_gives_the_same_rows(database, files, tmp_path, form):
    printed = tmp_path / f"rows.{form}"
    combwise("cat", files / "int96.parquet", "--output", printed)
    source = database.table("t")
    types = {name: str(kind) for name, kind in zip(source.columns, source.types, strict=True)}
    reader = "read_csv" if form == "csv" else "read_json"
    theirs = database.sql(f"FROM {reader}('{printed}', columns = {types})").fetchall()
    assert theirs == source.fetchall()
