<?xml version="1.0" encoding="UTF-8"?>
<!-- cTAKES 6.0.0 as far as tokens, with its readers and writers, on UIMA 3. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>clinicas</groupId>
  <artifactId>core-6.0.0</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-core</artifactId>
      <version>6.0.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-user-resources</artifactId>
      <version>5.1.0</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
