# One image for Ray's nodes and the MLflow server. From the repository's root:
#   docker build -f infra/Dockerfile -t avsr:0.1.0 .
FROM python:3.11-slim

# KubeRay's probes call wget, and Ray's cluster launcher calls rsync.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends rsync wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY avsr avsr
COPY platform platform
RUN pip install --no-cache-dir --constraint constraints.txt . psycopg2-binary
COPY jobs jobs

# Servers in this image do not import avsr_platform, which would silence them. Ray runs a worker for each CPU.
ENV RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ \
    RAY_ENABLE_UV_RUN_RUNTIME_ENV=0 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    DO_NOT_TRACK=true \
    HF_HUB_DISABLE_TELEMETRY=1 \
    AWS_EC2_METADATA_DISABLED=true \
    RAY_AUTH_MODE=token \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1 \
    MKL_NUM_THREADS=1 \
    NUMBA_NUM_THREADS=1 \
    OPENCV_FOR_THREADS_NUM=1 \
    MALLOC_MMAP_THRESHOLD_=33554432 \
    MALLOC_TRIM_THRESHOLD_=134217728

RUN useradd --create-home --uid 1000 avsr && chown avsr /app
USER 1000
# With this file, Ray does not probe cloud metadata addresses.
RUN echo '{}' > ~/ray_bootstrap_config.yaml
CMD ["avsr", "--help"]
