<?xml version="1.0" encoding="UTF-8"?>
<!-- Tez inside the engine's JVM, with no open port. -->
<configuration>
  <property><name>tez.local.mode</name><value>true</value></property>
  <property><name>tez.local.mode.without.network</name><value>true</value></property>
  <property><name>tez.ignore.lib.uris</name><value>true</value></property>
  <property><name>tez.runtime.optimize.local.fetch</name><value>true</value></property>
  <property><name>tez.am.tez-ui.webservice.enable</name><value>false</value></property>
  <property><name>tez.grouping.split-count</name><value>2</value></property>
  <property><name>tez.counters.max</name><value>10000</value></property>
  <property><name>tez.counters.max.groups</name><value>1000</value></property>
  <property><name>tez.am.task.max.failed.attempts</name><value>1</value></property>
</configuration>
