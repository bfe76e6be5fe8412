<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d %level %logger{0}: %msg%n%ex{8}</pattern>
    </encoder>
  </appender>
  <!-- It reports the missing Kafka after every write. -->
  <logger name="org.apache.atlas.GraphTransactionInterceptor" level="off"/>
  <logger name="org.apache.solr.schema" level="error"/>
  <root level="warn">
    <appender-ref ref="out"/>
  </root>
</configuration>
