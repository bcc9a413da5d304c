# The whole stack on one machine. Ports are published on loopback only. From the repository's root:
#   infra/make-secrets
#   docker compose -f infra/compose.yaml up --build --detach --wait
name: avsr

x-image: &image
  image: avsr
  pull_policy: build
  build:
    context: ..
    dockerfile: infra/Dockerfile

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?run infra/make-secrets}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?run infra/make-secrets}

x-s3-client: &s3-client
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1

x-ray: &ray
  <<: *image
  init: true
  shm_size: 2gb
  restart: unless-stopped
  environment:
    <<: *s3-client
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?run infra/make-secrets}
    MLFLOW_TRACKING_URI: http://mlflow:5000

services:
  head:
    <<: *ray
    command: ray start --head --block --port=6379 --dashboard-host=0.0.0.0 --metrics-export-port=8080 --num-cpus=1
    ports: ["127.0.0.1:8265:8265"]
    healthcheck:
      test: [CMD, ray, health-check, --address=127.0.0.1:6379]
      start_period: 60s
    depends_on:
      mlflow: {condition: service_healthy}

  worker:
    <<: *ray
    command: ray start --block --address=head:6379 --metrics-export-port=8080 --num-cpus=${WORKER_CPUS:-2}
    scale: ${WORKERS:-1}
    depends_on:
      head: {condition: service_healthy}

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a key, so the master, volume and filer stay on the container's own loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024
      -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8333/healthz"]
      start_period: 60s

  bucket:
    <<: *image
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('avsr', exist_ok=True)"]
    environment: *s3-client
    depends_on:
      s3: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run infra/make-secrets}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      start_period: 60s

  mlflow:
    <<: *image
    restart: unless-stopped
    command: >-
      mlflow server --host=0.0.0.0 --port=5000 --workers=2 --allowed-hosts=mlflow:5000,localhost:5000,127.0.0.1:5000
      --backend-store-uri=postgresql+psycopg2://mlflow@postgres/mlflow --artifacts-destination=s3://avsr/mlflow
    environment:
      <<: *s3-client
      PGPASSWORD: ${POSTGRES_PASSWORD:?run infra/make-secrets}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:5000/health"]
      start_period: 120s
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [ray_token]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../dashboards/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run infra/make-secrets}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/avsr.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/avsr.yml:ro
      - ../dashboards/grafana:/etc/grafana/avsr:ro

secrets:
  ray_token:
    environment: RAY_AUTH_TOKEN

volumes:
  s3:
  postgres:
  prometheus:
