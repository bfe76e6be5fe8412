"""Runs and times the processes of a benchmark, and prints Markdown tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREADS = 2
RUNS = 5


@dataclass
class Run:
    seconds: float
    peak_mib: int
    # What the process printed, as JSON.
    result: Any


def run(*command: object) -> Run:
    words = [str(word) for word in command]
    environment = os.environ | {"POLARS_MAX_THREADS": str(THREADS)}
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as peak:
        # A child's own peak would include ours, which it inherits.
        timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *words]
        start = time.perf_counter()
        done = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, env=environment)
        seconds = time.perf_counter() - start
        # Notes would break up the tables, so they are shown only with a failure.
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr.decode(errors='replace')}")
        output.seek(0)
        return Run(seconds, int(peak.read()) // 1024, json.load(output))


def run_script(name: str, *arguments: object) -> Run:
    return run(sys.executable, Path(__file__).with_name(name), *arguments)


def run_combwise(combwise: str, *arguments: object, runs: int = RUNS) -> Run:
    """The median time and the highest peak, after one run to warm the file cache."""
    command = [combwise, *arguments, "--threads", THREADS, "--format", "json"]
    timed = sorted([run(*command) for _ in range(runs + 1)][1:], key=lambda each: each.seconds)
    return Run(timed[runs // 2].seconds, max(each.peak_mib for each in timed), timed[0].result)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
