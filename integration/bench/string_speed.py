"""Times string similarity beside its peers: string_speed.py PROGRAM DATA [HIVE_COMMAND...].

PROGRAM is the example `string_speed`. Every tool has the pairs in memory and two threads. They
take turns, and each one's fastest run counts. HIVE_COMMAND gets an ORC file of the names.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow.orc  # type: ignore[import-untyped]
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist
from timing import print_header, print_row

THREADS = 2
RUNS = 3
# RapidFuzz's scorer, and DuckDB's expression.
MEASURES: dict[str, tuple[Callable[..., float], str]] = {
    "levenshtein": (
        Levenshtein.normalized_similarity,
        "1 - levenshtein(a, b) / greatest(strlen(a), strlen(b))",
    ),
    "jaro_winkler": (JaroWinkler.normalized_similarity, "jaro_winkler_similarity(a, b)"),
}
LATIN = "abcdefghijklmnopqrstuvwxyz"


def cases(data: Path) -> Iterator[tuple[str, list[str], int]]:
    """A label, the strings to draw from, and the number of pairs."""

    def column(table: str, expression: str) -> list[str]:
        rows = duckdb.read_parquet(str(data / "parquet" / f"{table}.parquet")).select(expression)
        return [text for (text,) in rows.fetchall() if text]

    names = column("customer", "c_first_name || ' ' || c_last_name")
    yield "Names", names, 1_000_000
    yield "E-mail addresses", column("customer", "c_email_address"), 300_000
    descriptions = column("item", "i_item_desc")
    yield "Descriptions", descriptions, 30_000
    yield "Paragraphs", [" ".join(descriptions[at : at + 10]) for at in range(2000)], 1000
    accents = str.maketrans("aeo", "ãéø")
    yield "Accented names", [name.translate(accents) for name in names], 300_000
    han = {ord(letter): 0x4E00 + 701 * at for at, letter in enumerate(LATIN)}
    yield "Han descriptions", [text.translate(han) for text in descriptions], 30_000


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(program: str, label: str, pairs: pl.DataFrame, measure: str, folder: Path) -> None:
    scorer, expression = MEASURES[measure]
    left, right = pairs["a"].to_list(), pairs["b"].to_list()
    pairs.write_csv(folder / "pairs", separator="\t", include_header=False, quote_style="never")
    database = duckdb.connect(config={"threads": THREADS})
    # DuckDB gives each thread whole row groups, so few rows need small ones.
    row_group = " (ROW_GROUP_SIZE 2048)" if len(left) < 250_000 else ""
    database.execute(f"ATTACH ':memory:' AS bench{row_group}")
    database.execute("CREATE TABLE bench.strings AS FROM pairs")

    def rapidfuzz() -> np.ndarray:
        return cpdist(left, right, scorer=scorer, workers=THREADS, dtype=np.float64)

    def duck() -> float:
        return float(
            database.execute(f"SELECT avg({expression}) FROM bench.strings").fetchall()[0][0]
        )

    # DuckDB counts bytes, so it measures something else in other text.
    is_ascii = all(map(str.isascii, left + right))
    peers = [rapidfuzz, duck] if is_ascii else [rapidfuzz]
    command = [program, str(folder / "pairs"), str(folder / "scores")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as ours:
        assert ours.stdin and ours.stdout
        runs = []
        for _ in range(RUNS):
            print(measure, file=ours.stdin, flush=True)
            runs.append([float(ours.stdout.readline()), *map(timed, peers)])
    scores = np.fromfile(folder / "scores")
    if not np.allclose(scores, rapidfuzz(), rtol=0, atol=1e-9):
        sys.exit(f"{label}: our {measure} is not RapidFuzz's")
    if is_ascii and abs(scores.mean() - duck()) > 1e-6:
        sys.exit(f"{label}: our {measure} is not DuckDB's")
    best = np.min(runs, axis=0)
    cells = [f"{seconds / len(left) * 1e9:,.0f}" for seconds in best] + ["-"] * (not is_ascii)
    length = f"{np.mean([len(text) for text in left]):.0f}"
    print_row(label, length, measure, *cells, f"{min(best[1:]) / best[0]:.1f}x")


def main(program: str, data: Path, hive: list[str]) -> None:
    print_header(
        "Pairs", "Characters", "Measure", "Combwise, ns", "RapidFuzz, ns", "DuckDB, ns", "Ratio"
    )
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        names = folder / "names.orc"
        for label, strings, count in cases(data):
            pairs = pl.DataFrame({side: draw.choices(strings, k=count) for side in "ab"})
            for measure in MEASURES:
                compare(program, label, pairs, measure, folder)
            if not names.exists():
                table = pairs.to_arrow(compat_level=pl.CompatLevel.oldest())
                pyarrow.orc.write_table(table, names)
        if hive:
            subprocess.run([*hive, names], check=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
