"""The Spark formats from stock PySpark and Scala, with DuckDB as the oracle."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import pyspark
import pytest
from pyspark.sql import SparkSession

ROOT = Path(__file__).parents[2]
JAR = ROOT / "hive-udfs/target/combwise.jar"
SPARK_HOME = Path(pyspark.__file__).parent
FILES = 60
ROWS_PER_FILE = 50_000
LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_HOME": str(SPARK_HOME)}


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    directory = tmp_path_factory.mktemp("warehouse")
    duckdb.sql(f"""
        COPY (SELECT n AS order_id, hash(n) % 5000 AS customer_id, 'note ' || n % 999 AS note,
                     n // {ROWS_PER_FILE} AS day
              FROM range({FILES * ROWS_PER_FILE}) AS t(n))
        TO '{directory}/orders' (FORMAT parquet, PARTITION_BY day)""")
    duckdb.sql(f"""
        COPY (SELECT n AS customer_id, 'c' || n AS name FROM range(6000) AS t(n))
        TO '{directory}/customers.csv'""")
    return directory


@pytest.fixture(scope="module")
def spark():
    scala = next(SPARK_HOME.glob("jars/spark-core_*")).name.split("_")[1][:4]
    os.environ.update(
        LOOPBACK,
        SPARK_SCALA_VERSION=scala,
        PYSPARK_PYTHON=sys.executable,
        HADOOP_USER_NAME="ann",
    )
    session = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.jars", str(JAR))
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.files.maxPartitionBytes", "1m")
        # The executors' processes belong to someone other than the job's user.
        .config("spark.executorEnv.HADOOP_USER_NAME", "bob")
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture
def hdfs(spark, warehouse, tmp_path):
    """Gives a function that sends a command to the cluster. Only the session knows its address."""
    class_path = (ROOT / "integration/engines/target/hdfs.classpath").read_text().strip()
    launcher = ROOT / "integration/storage/MiniHdfs.java"
    with subprocess.Popen(
        ["java", "-XX:TieredStopAtLevel=1", "-cp", class_path, launcher, tmp_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        # Whoever starts a NameNode may read everything.
        env=os.environ | {"HADOOP_USER_NAME": "hdfs"},
    ) as cluster:

        def run(*words):
            if words:
                print(*words, sep="\t", file=cluster.stdin, flush=True)
            assert "ok\n" in cluster.stdout

        run()
        run("put", warehouse, "/w")
        for setting in ElementTree.parse(tmp_path / "core-site.xml").getroot():
            if setting.findtext("name").startswith("dfs."):
                spark.conf.set(setting.findtext("name"), setting.findtext("value"))
        yield run


def expected_profile(warehouse):
    orders = f"read_parquet('{warehouse}/orders/*/*.parquet')"
    figures = "count(*), count(DISTINCT {0}), min({0})::text, max({0})::text"
    return [
        (name, *duckdb.sql(f"SELECT {figures.format(name)} FROM {orders}").fetchone(), True)
        for name in ("order_id", "customer_id", "note", "day")
    ]


def profile(spark, source):
    frame = spark.read.format("combwise_profile").load(source)
    return [
        tuple(row) for row in frame["name", "rows", "distinct", "min", "max", "exact"].collect()
    ]


def test_a_profile_is_exact_though_an_executor_is_killed(spark, warehouse):
    tracker = spark.sparkContext.statusTracker()

    def scan_under_way():
        stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
        return next((stage for stage in stages if stage.numCompletedTasks >= 10), None)

    with ThreadPoolExecutor() as pool:
        job = pool.submit(profile, spark, f"{warehouse}/orders")
        while not (stage := scan_under_way()):
            assert not job.done(), job.result()
            time.sleep(0.01)
        driver = str(spark.sparkContext._gateway.proc.pid)
        executors = subprocess.check_output(["pgrep", "-P", driver, "-f", "ExecutorBackend"])
        os.kill(int(executors.split()[0]), signal.SIGKILL)
        assert not job.done()
        assert job.result() == expected_profile(warehouse)
    assert stage.numTasks == FILES


def test_joins(spark, warehouse):
    joins = spark.read.format("combwise_joins").option("warehouse", str(warehouse)).load()
    [key] = joins.where("foreign_key").collect()
    assert (key.left.table, key.left.columns, key.right.table) == (
        "orders",
        ["customer_id"],
        "customers",
    )
    assert (key.shared, key.right_distinct, key.exact) == (5000, 6000, True)


def test_a_filter_on_the_partition_leaves_one_task(spark, warehouse):
    rows = spark.read.format("combwise").load(f"{warehouse}/orders").where("day = 7")
    assert rows.rdd.getNumPartitions() == 1
    assert tuple(rows.selectExpr("count(*)", "min(order_id)").first()) == (
        ROWS_PER_FILE,
        7 * ROWS_PER_FILE,
    )


def test_executors_read_hdfs_as_the_jobs_user(spark, warehouse, hdfs):
    hdfs("reserve", "/w", "ann")
    assert profile(spark, "hdfs://mini/w/orders") == expected_profile(warehouse)
    rows = spark.read.format("combwise").load("hdfs://mini/w/orders")
    # The driver has listed the files, so only the executors can notice this.
    hdfs("reserve", "/w/orders", "bob")
    with pytest.raises(Exception, match="Permission denied: user=ann"):
        rows.count()


def test_the_scala_shell(warehouse, tmp_path):
    script = f"""
        val profile = spark.read.format("combwise_profile").load("{warehouse}/customers.csv")
        println("found " + profile.select("name", "distinct").collect.mkString)
    """
    options = ["--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.ui.enabled=false"]
    shell = subprocess.run(
        [SPARK_HOME / "bin/spark-shell", "--jars", JAR, *options],
        input=script,
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | LOOPBACK,
    )
    assert "found [customer_id,6000][name,6000]" in shell.stdout, shell.stdout + shell.stderr
