# The servers, the interpreter, and the few libraries that come from conda-forge. Versions are pinned and
# builds are not, since those differ between platforms. Run .ci/lock after a change.
name: icdflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12.15
  - postgresql=18.6
  - redis-server=8.8.0
  - minio-server=2025.01.20.14.49.07
  - docker-compose=5.5.1
  - uv=0.12.21
  # Libraries. constraints.txt has the same versions, so that PyPI's builds do not replace these.
  - lightgbm=4.7.0  # This build brings its own OpenMP.
  - numpy=2.5.4
  - scipy=1.18.1
  - setuptools=81.0.0
  - pytorch-cpu=2.13.0  # ./run leaves this out where there is an NVIDIA GPU.
