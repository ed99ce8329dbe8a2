# The whole service in containers. docs/operations.md shows how to write .env and start it.
name: icdflow

x-icdflow: &icdflow
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  environment: &settings
    ICDFLOW_DATABASE_URL: postgresql://icdflow:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/icdflow
    ICDFLOW_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    ICDFLOW_S3_URL: http://minio:9000
    ICDFLOW_S3_ACCESS_KEY: icdflow
    ICDFLOW_S3_SECRET_KEY: ${MINIO_PASSWORD:?set it in .env}
    ICDFLOW_PREFECT_URL: http://prefect:4200
    ICDFLOW_PREFECT_AUTH: admin:${PREFECT_PASSWORD:?set it in .env}
    ICDFLOW_PREFECT_PUBLIC_URL: ${PREFECT_PUBLIC_URL:-http://127.0.0.1:${PREFECT_PORT:-4200}}
    ICDFLOW_CONSOLE_URL: http://console:8000
    ICDFLOW_METRICS_HOST: 0.0.0.0
    ICDFLOW_WORKER_PROCESSES: ${WORKER_PROCESSES:-}
    ICDFLOW_READER_URL: ${ICDFLOW_READER_URL:-http://vllm:8000/v1}
    ICDFLOW_READER_KEY: ${ICDFLOW_READER_KEY:-}
  volumes:
    - home:/var/lib/icdflow
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-patience: &patience
  interval: 15s
  timeout: 15s
  retries: 5
  start_period: 90s

x-worker: &worker
  <<: *icdflow
  command: [icdflow, worker]
  stop_grace_period: 30s
  healthcheck:
    <<: *patience
    test: [CMD, icdflow, check, worker]

x-gpu: &gpu
  build:
    context: .
    dockerfile: infra/Dockerfile
    args:
      # Any build of torch that uv knows. This one still has kernels for cards as old as the V100.
      TORCH_BACKEND: ${TORCH_BACKEND:-cu126}
  environment:
    <<: *settings
    ICDFLOW_DEVICE: cuda
  deploy: &all-gpus
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: all, capabilities: [gpu]}

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    # The detail, context and statement of an error can all quote a row.
    command: >-
      postgres -c log_error_verbosity=terse -c log_min_error_statement=panic
      -c max_connections=200 -c max_wal_size=4GB -c wal_buffers=32MB -c default_toast_compression=lz4
    environment:
      POSTGRES_USER: icdflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host=127.0.0.1, --username=icdflow]

  redis:
    image: redis:8
    restart: unless-stopped
    user: redis
    # It holds only batch ids, which the dispatcher sends again, so it saves nothing.
    command: [sh, -c, 'exec redis-server --save "" --requirepass "$$REDISCLI_AUTH"']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  minio:
    image: ${MINIO_IMAGE:-quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z}
    restart: unless-stopped
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: icdflow
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?set it in .env}
      MINIO_UPDATE: "off"
      MINIO_CALLHOME_ENABLE: "off"
      MINIO_BROWSER: "off"
    volumes:
      - minio:/data
    healthcheck:
      <<: *patience
      test: [CMD, mc, ready, local]

  migrate:
    <<: *icdflow
    command: [icdflow, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      minio: {condition: service_healthy}

  prefect:
    <<: *icdflow
    command: [icdflow, serve, prefect, --host=0.0.0.0, --port=4200]
    ports:
      - 127.0.0.1:${PREFECT_PORT:-4200}:4200
    healthcheck:
      <<: *patience
      test: [CMD, icdflow, check, prefect]

  flows: &flows
    <<: *icdflow
    command: [icdflow, serve, flows]
    volumes:
      - home:/var/lib/icdflow
      - ${INBOX:-inbox}:/inbox
      - ${BACKUPS:-backups}:/backups
    healthcheck:
      <<: *patience
      test: [CMD, icdflow, check, flows]

  dispatcher:
    <<: *icdflow
    command: [icdflow, serve, dispatcher]
    ports:
      - 127.0.0.1:${METRICS_PORT:-9464}:9464
    healthcheck:
      <<: *patience
      test: [CMD, icdflow, check, dispatcher]

  console:
    <<: *icdflow
    command: [icdflow, serve, console, --host=0.0.0.0, --port=8000]
    environment:
      <<: *settings
      # A proxy on the host arrives from this network's gateway, and one in a container from within it.
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-${SUBNET:-172.29.110.0/24}}
    ports:
      - 127.0.0.1:${CONSOLE_PORT:-8000}:8000
    healthcheck:
      <<: *patience
      test: [CMD, icdflow, check, console]

  worker: *worker

  interactive:
    <<: *worker
    command: [icdflow, worker, --interactive]

  gpu-worker:
    <<: [*gpu, *worker]
    profiles: [gpu]

  # A language model for `--reader`. It publishes no port.
  vllm:
    image: ${VLLM_IMAGE:-vllm/vllm-openai:v0.11.0}
    restart: unless-stopped
    profiles: [gpu]
    command:
      - --model=${READER_MODEL:-Qwen/Qwen3-30B-A3B-Instruct-2507-FP8}
      - --max-model-len=32768
      - --gpu-memory-utilization=${READER_GPU_SHARE:-0.85}
      - --enable-prefix-caching
    environment:
      VLLM_API_KEY: ${ICDFLOW_READER_KEY:-}
      VLLM_NO_USAGE_STATS: "1"
    shm_size: 8gb
    volumes:
      - language-models:/root/.cache/huggingface
    deploy: *all-gpus
    healthcheck:
      <<: *patience
      start_period: 30m
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/health"]

  reader:
    <<: *worker
    command: [icdflow, worker, --reader]
    profiles: [gpu, reader]

  # Trains on the GPU. It takes the place of `flows`, so add `--scale flows=0`.
  gpu-flows:
    <<: [*gpu, *flows]
    profiles: [gpu-training]

networks:
  default:
    ipam:
      config:
        - subnet: ${SUBNET:-172.29.110.0/24}

volumes:
  postgres:
  minio:
  home:
  inbox:
  backups:
  language-models:
