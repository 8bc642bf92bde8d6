about: Fetch from Maven Central and Gradle's plugin portal. No deploying.
grants:
  - why: Maven Central, under both of its names.
    safe_outlet: true
    allow:
      - GET,HEAD repo.maven.apache.org/maven2/**
      - GET,HEAD repo1.maven.org/maven2/**
  - why: Gradle's plugins, and the host that they redirect to.
    safe_outlet: true
    allow:
      - GET,HEAD plugins.gradle.org/m2/**
      - GET,HEAD plugins-artifacts.gradle.org
