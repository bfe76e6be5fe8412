# HDFS and S3, on real servers on loopback. The Makefile at the root includes this file.

SEAWEEDFS ?= $(CACHE)/seaweedfs

HDFS_CLASSPATH := integration/engines/target/hdfs.classpath
HDFS_JAVA := $(if $(JAVA_HOME),$(JAVA_HOME)/bin/)java
test_remote = cargo test --workspace --locked --test remote -- --ignored --test-threads 1 $(1)::

.PHONY: test-cluster test-hdfs test-s3 bench bench-hdfs

test-cluster: test-hdfs test-s3

test-hdfs: $(HDFS_CLASSPATH) $(KRB5)/sbin/krb5kdc ## Read from a MiniDFSCluster, with failures and with Kerberos
	@PATH="$$PATH:$(KRB5)/bin:$(KRB5)/sbin" COMBWISE_TEST_JAVA="$(HDFS_JAVA)" \
		COMBWISE_TEST_HDFS_CLASSPATH="$$(cat $(HDFS_CLASSPATH))" $(call test_remote,hdfs)

test-s3: $(SEAWEEDFS)/bin/weed ## Read from SeaweedFS's S3 server
	@COMBWISE_TEST_WEED="$(abspath $<)" $(call test_remote,s3)

bench: bench-hdfs

bench-hdfs: $(HDFS_CLASSPATH) orc-benchmark ## Time ORC scans of a MiniDFSCluster against Java ORC
	@$(call scan_benchmark,-Dcombwise.hdfs="$$(cat $(HDFS_CLASSPATH))")

$(SEAWEEDFS)/bin/weed:
	@command -v micromamba >/dev/null || { echo "SeaweedFS comes from conda-forge: install" \
		"micromamba, or put its program at $@" >&2; exit 1; }
	micromamba create -q -y -p "$(SEAWEEDFS)" -c conda-forge seaweedfs
