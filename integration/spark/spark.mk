# Stock PySpark with executors in processes of their own. The Makefile at the root includes this file.

PYSPARKS ?= 4.3.0 3.5.10

.PHONY: test-cluster test-spark

test-cluster: test-spark

test-spark: jar integration/engines/target/hdfs.classpath $(PYSPARKS:%=$(CACHE)/pyspark-%/done) ## Test the Spark formats on executors that die, and on HDFS
	for version in $(PYSPARKS); do \
		"$(CACHE)/pyspark-$$version/bin/python" -m pytest -q -p no:cacheprovider integration/spark || exit; \
	done

$(CACHE)/pyspark-%/done: integration/requirements.txt
	python3 -m venv "$(@D)"
	"$(@D)/bin/python" -m pip install -q -c $< pyspark==$* duckdb pytest
	@touch $@

.PHONY: bench-splits

bench: bench-splits

bench-splits: ## Measure what one task of a spread profile reads, sends and costs to merge
	@cargo build -q --release --locked $(PRODUCTS) -p combwise-jobs --example split_cost
	@"$(BUILD)/release/examples/split_cost" $(addprefix "$(BENCH_DATA)"/orc-zstd/,store_sales catalog_sales events)
