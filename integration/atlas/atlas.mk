# The targets that use Atlas. The Makefile at the root includes this file.

WITH_ATLAS = python3 integration/atlas/server/with_atlas.py --jdk "$(JDKS)/jdk-8"
HOOK_BENCHMARKS ?= ddl sync scale
TEST_CLASS_PATH = integration/engines/target/tests.path
BENCH_HIVES = hive-4.1 $(if $(ATLAS_HIVE_BRIDGE),hive-3.1)

.PHONY: test-atlas test-named-atlas bench-hook

test-atlas: $(if $(ATLAS_URL),,$(JDKS)/jdk-8/bin/java) ## Test on a real Atlas, which it starts unless ATLAS_URL is set
	$(WITH_ATLAS) $(MAKE) test-named-atlas

# One test at a time: Atlas answers concurrent type changes with errors.
test-named-atlas:
	cargo test --locked -p combwise-test-atlas -p combwise-catalog -- --test-threads=1
	$(MAKE) test-hook

bench-hook: hook-tools $(call class_paths,$(BENCH_HIVES)) $(if $(ATLAS_HIVE_BRIDGE)$(ATLAS_WAR),$(JDKS)/jdk-8/bin/java) ## Time DDL with the hook, and atlas sync against Atlas's importer
	@$(JVM_MVN) -q -pl integration/engines test-compile dependency:build-classpath \
		-Dmdep.outputFile="$(abspath $(TEST_CLASS_PATH))" >&2
	@$(if $(ATLAS_URL)$(ATLAS_WAR),$(WITH_ATLAS)) $(JVM_RUN):$(JVM_BUILD)/test-classes:"$$(cat $(TEST_CLASS_PATH))" \
		-Dnative.directory="$(BUILD)/release" io.combwise.engines.HookBenchmark $(HOOK_BENCHMARKS)
