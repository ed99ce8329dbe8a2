# The servers and the interpreter. Python libraries are listed in pyproject.toml.
name: icdflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - postgresql=18
  - redis-server=8
  - minio-server
  - docker-compose
  - uv
  - lightgbm  # This build brings its own OpenMP.
