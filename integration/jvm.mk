# The Java targets. The Makefile at the root includes this file.

MVN ?= mvn -B --no-transfer-progress
JDKS ?= $(CACHE)
ENGINES ?= hive-4.1 spark-4
HIVE ?= hive-4.1
KILLS ?= 100
MATRIX ?= hive-3.1 hive-4.0 hive-4.2 spark-3.5

COMMA := ,
JVM_BUILD := integration/engines/target
JVM_MVN = $(MVN) -Dnative.directory="$(BUILD)/release"
JVM_RUN = "$(if $(JAVA_HOME),$(JAVA_HOME)/bin/)java" -Dcombwise.jdks="$(JDKS)" -cp $(JVM_BUILD)/classes
schemas = $(1:%=$(JVM_BUILD)/schemas/hive-schema-%.derby.sql)
class_paths = $(1:%=$(JVM_BUILD)/%.classpath)
test_on = $(JVM_MVN) -pl integration/engines test -Dcombwise.root="$(CURDIR)" \
	-Dcombwise.jdks="$(JDKS)" -Dcombwise.engines="$(1)" $(2)

.PHONY: jar launchers test-java test-tables hook-tools test-hook test-cluster test-kills test-matrix demo-hive bench-sql bench-scans lint-java

jar: ## Build hive-udfs/target/combwise.jar and atlas-hook/target/combwise-hook.jar
	@cargo build --release --locked $(PRODUCTS)
	@$(JVM_MVN) -q -pl hive-udfs,atlas-hook -am package -DskipTests >&2

launchers: jar
	@$(JVM_MVN) -q -pl integration/engines compile >&2

test-java: jar $(call schemas,4.1.0) $(call class_paths,$(ENGINES)) ## Test the jar, alone and in Hive 4.1 and Spark 4
	$(JVM_MVN) -pl hive-udfs,atlas-hook -am test
	$(call test_on,$(ENGINES),-DexcludedGroups=hook$(COMMA)tables)

test-tables: jar $(call schemas,$(if $(filter hive-4.2,$(HIVE)),4.2.0,4.1.0)) $(call class_paths,$(HIVE) hdfs) ## Compare hive:// sources with SELECT * in Hive 4.1, or in HIVE
	$(call test_on,$(HIVE),-Dgroups=tables)

hook-tools: jar combwise $(call schemas,4.1.0)
	@cargo build --release --locked $(PRODUCTS) -p combwise-test-atlas

test-hook: hook-tools $(call class_paths,$(HIVE)) ## Test the hook in Hive 4.1, on a fake Atlas or that of ATLAS_URL
	$(call test_on,$(HIVE),-Dgroups=hook)

test-cluster: test-kills ## Run the slow tests of a cluster's failures

test-kills: hook-tools $(call class_paths,$(HIVE))
	$(call test_on,$(HIVE),-Dtest='KillTest#atRandomPoints' -Dcombwise.kills=$(KILLS) -Dcombwise.repair=$(REPAIR))

test-matrix: hook-tools $(call schemas,4.2.0) $(JDKS)/jdk-8/bin/java $(JDKS)/jdk-21/bin/java $(call class_paths,$(MATRIX) hdfs) ## Test in Hive 3.1, 4.0 and 4.2 and Spark 3.5
	$(call test_on,$(MATRIX))

demo-hive: launchers combwise $(call class_paths,hive-4.1) ## Start Hive on the example warehouse, with the hooks on and a SQL prompt
	@$(JVM_RUN) io.combwise.engines.Demo examples/warehouse "$(COMBWISE)"

bench-sql: launchers $(call class_paths,$(ENGINES)) ## Time cw_profile_table against built-in aggregates
	@$(JVM_RUN) io.combwise.engines.SqlBenchmark "$(BENCH_DATA)/orc-zstd" "$(ENGINES)" \
		$(or $(BENCH_SQL_TABLES),store_sales customer)

bench: bench-scans

bench-scans: launchers $(call class_paths,$(ENGINES)) ## Time the Spark formats and cw_scan_profile against the engines' own
	@$(JVM_RUN) io.combwise.engines.ScansBenchmark "$(BENCH_DATA)/orc-zstd" "$(ENGINES)" \
		$(or $(BENCH_SQL_TABLES),store_sales customer events)

lint-java: ## Check the format of the Java code
	$(MVN) -q spotless:check

$(JVM_BUILD)/%.classpath: integration/engines/class-paths.xml
	@echo "Resolving $* ..." >&2
	@$(MVN) -q -f $< -P$* dependency:build-classpath -DincludeScope=runtime \
		-Dmdep.outputFile="$(abspath $@)" >&2
	@touch $@

# The scripts that make a metastore's tables are in no jar. A release has the older ones too.
$(JVM_BUILD)/schemas/hive-schema-%.derby.sql:
	@echo "Fetching the metastore schemas of Hive $* ..." >&2
	@$(MVN) -q -N dependency:unpack -Dartifact=org.apache.hive:hive:$*:zip:source-release \
		-Dmdep.unpack.includes='**/main/sql/derby/hive-schema-?.?.0.derby.sql' \
		-Dmdep.overWriteReleases -DmarkersDirectory="$(abspath $@).d" -DoutputDirectory="$(abspath $@).d" >&2
	@find $@.d -name '*.sql' -exec cp {} $(@D) \;
	@rm -r $@.d

$(JDKS)/jdk-%/bin/java:
	@command -v micromamba >/dev/null || { echo "JDK $* comes from conda-forge: install" \
		"micromamba, or put a JDK $* in $(JDKS)/jdk-$*" >&2; exit 1; }
	micromamba create -q -y -p "$(JDKS)/jdk-$*" -c conda-forge openjdk=$*
