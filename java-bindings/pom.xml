<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.combwise</groupId>
    <artifactId>combwise-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>combwise-bindings</artifactId>

  <properties>
    <!-- Where Cargo left the native library. -->
    <native.directory>${project.basedir}/../target/release</native.directory>
    <argLine>--add-opens=java.base/java.nio=ALL-UNNAMED</argLine>
  </properties>

  <dependencies>
    <!-- The oldest Hive that has every event. What older ones lack is detected before use. -->
    <dependency>
      <groupId>org.apache.hive</groupId>
      <artifactId>hive-exec</artifactId>
      <version>4.1.0</version>
      <scope>provided</scope>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-common</artifactId>
      <version>3.1.0</version>
      <scope>provided</scope>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.thrift</groupId>
      <artifactId>libfb303</artifactId>
      <version>0.9.3</version>
      <scope>provided</scope>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <!-- Arrow's own importer checks what BatchScan exports. -->
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-c-data</artifactId>
      <version>19.0.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-unsafe</artifactId>
      <version>19.0.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>${native.directory}</directory>
        <targetPath>io/combwise/bindings/${os.name}-${os.arch}</targetPath>
        <includes>
          <include>libcombwise.so</include>
          <include>libcombwise.dylib</include>
        </includes>
      </resource>
    </resources>
  </build>
</project>
