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
  </properties>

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
