package io.combwise.bindings;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Properties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NameServicesTest {
  @ParameterizedTest
  @CsvSource({
    "hdfs://two.example:9000/a/two.example:9000, hdfs://pair/a/two.example:9000",
    "hdfs://one.example/a, hdfs://pair/a",
    "hdfs://solo.example:8020, hdfs://single",
    "hdfs://two.example/a, hdfs://two.example/a",
    "hdfs:///a, hdfs:///a",
    "s3a://one.example/a, s3a://one.example/a",
    ","
  })
  void aNameNodeBecomesItsNameservice(String location, String expected) {
    Properties site = new Properties();
    site.put("dfs.nameservices", "pair, single");
    site.put("dfs.ha.namenodes.pair", "a,b");
    site.put("dfs.namenode.rpc-address.pair.a", "one.example:8020");
    site.put("dfs.namenode.rpc-address.pair.b", "two.example:9000");
    site.put("dfs.namenode.rpc-address.single", "solo.example:8020");
    assertEquals(expected, new NameServices(site::getProperty).resolve(location));
  }
}
