# The ORC reader beside Java ORC. The Makefile at the root includes this file.

ORC_TABLES ?= store_sales customer

ORC_BUILD := integration/orc/target

.PHONY: test-orc bench-orc

test-orc: combwise ## Compare the ORC reader with Java ORC, cell by cell
	$(MVN) -pl integration/orc test -Dcombwise.root="$(CURDIR)" -Dcombwise.binary="$(COMBWISE)"

bench-orc: ## Time ORC scans against Java ORC; BENCH_DATA holds orc-CODEC/TABLE directories
	@cargo build -q --release --locked -p combwise -p combwise-scan --example orc_scan
	@$(MVN) -q -pl integration/orc compile dependency:build-classpath -DincludeScope=runtime \
		-Dmdep.outputFile=target/classpath >&2
	@"$(if $(JAVA_HOME),$(JAVA_HOME)/bin/)java" -cp "$(ORC_BUILD)/classes:$$(cat $(ORC_BUILD)/classpath)" \
		io.combwise.orc.ScanBenchmark "$(BUILD)/release/examples/orc_scan" "$(BENCH_DATA)" $(ORC_TABLES)
