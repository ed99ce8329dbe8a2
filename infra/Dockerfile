# One image for every part of the service. Build it from the repository's root.
FROM python:3.12-slim-trixie AS build
# `cpu` gives a far smaller image. The GPU profile asks for a CUDA build, such as `cu126`.
ARG TORCH_BACKEND=cpu
RUN pip install --no-cache-dir uv==0.12.21 && uv venv /opt/icdflow
COPY . /source
RUN uv pip install --python /opt/icdflow --no-cache --compile-bytecode --torch-backend "$TORCH_BACKEND" \
    --constraints /source/constraints.txt "/source[encoders,ocr]"

FROM python:3.12-slim-trixie
# For `backup` and `restore`. pg_dump refuses a server newer than itself, and Debian's own is older than 18.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-common \
    && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
    && apt-get install --yes --no-install-recommends libgomp1 postgresql-client-18 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/icdflow /opt/icdflow
RUN useradd --uid 10001 --create-home icdflow && install -d -o icdflow -m 0700 /var/lib/icdflow /inbox /backups
# torch would compile some matrix products for CUDA, and the image has no C compiler.
ENV PATH=/opt/icdflow/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TORCH_DISABLE_NATIVE_JIT=1 \
    ICDFLOW_HOME=/var/lib/icdflow \
    NUMBA_CACHE_DIR=/var/lib/icdflow/numba
USER icdflow
WORKDIR /home/icdflow
CMD ["icdflow", "--help"]
