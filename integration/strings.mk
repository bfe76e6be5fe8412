# String similarity beside its peers. The Makefile at the root includes this file after jvm.mk.

.PHONY: bench-strings

bench-strings: launchers $(call class_paths,hive-4.1) $(VENV)/dev $(BENCH_DATA)/done ## Time string similarity against RapidFuzz, DuckDB and Hive
	@cargo build -q --release --locked -p combwise-jni -p combwise-core --example string_speed
	@"$(PYTHON)" integration/bench/string_speed.py "$(BUILD)/release/examples/string_speed" \
		"$(BENCH_DATA)" $(JVM_RUN) io.combwise.engines.StringBenchmark
