about: Install from PyPI, with pip, uv or Poetry. No upload.
grants:
  - why: The index, and the JSON API that Poetry and pip-audit read.
    safe_outlet: true
    allow:
      - GET,HEAD pypi.org/simple/**
      - GET,HEAD pypi.org/pypi/**
  - why: Wheels, source archives and their metadata.
    safe_outlet: true
    allow: GET,HEAD files.pythonhosted.org/packages/**
