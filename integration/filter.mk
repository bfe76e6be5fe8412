# The speed of --where. The Makefile at the root includes this file.

.PHONY: bench-filter

bench: bench-filter

bench-filter: combwise $(VENV)/dev $(BENCH_DATA)/done ## Time filtered scans against full ones and DuckDB
	@"$(PYTHON)" integration/bench/filter_speed.py "$(COMBWISE)" "$(BENCH_DATA)"
