# The ORC reader beside Java ORC. The Makefile at the root includes this file.

ORC_TABLES ?= store_sales customer

ORC_BUILD := integration/orc/target
scan_benchmark = "$(if $(JAVA_HOME),$(JAVA_HOME)/bin/)java" $(1) \
	-cp "$(ORC_BUILD)/classes:$$(cat $(ORC_BUILD)/classpath)" io.combwise.orc.ScanBenchmark \
	"$(BUILD)/release/examples/orc_scan" "$(BENCH_DATA)" $(ORC_TABLES)

.PHONY: test-orc bench-orc orc-benchmark

test-orc: combwise ## Compare the ORC reader with Java ORC, cell by cell
	$(MVN) -pl integration/orc test -Dcombwise.root="$(CURDIR)" -Dcombwise.binary="$(COMBWISE)"

bench-orc: orc-benchmark ## Time ORC scans against Java ORC; BENCH_DATA holds orc-CODEC/TABLE directories
	@$(call scan_benchmark)

orc-benchmark:
	@cargo build -q --release --locked -p combwise -p combwise-scan --example orc_scan
	@$(MVN) -q -pl integration/orc compile dependency:build-classpath -DincludeScope=runtime \
		-Dmdep.outputFile=target/classpath >&2
