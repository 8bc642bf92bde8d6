# Each source address is a sandbox. All limits are the defaults.
version: 1
workers: 1
listen:
  - {mode: transparent, address: "@{listen}", profile: bench}
origins:
  ca_files: ["@{ca}"]
  addresses: {@{host}: "@{origin}", hostile.bench.test: "127.0.0.1:8444"}
credentials:
  bench: {hosts: [@{host}], header: x-api-key}
profiles:
  bench:
    rules:
      - allow: @{host}
        credential: bench
      - allow: hostile.bench.test
