about: Fetch from crates.io with cargo. No publishing, yanking or change of owners.
grants:
  - why: The sparse index, which cargo reads from version 1.70 on.
    safe_outlet: true
    allow: GET,HEAD index.crates.io
  - why: The crates themselves.
    safe_outlet: true
    allow: GET,HEAD static.crates.io/crates/**
  - why: cargo search, and the download address that redirects to static.crates.io.
    safe_outlet: true
    allow: GET,HEAD crates.io/api/v1/crates/**
