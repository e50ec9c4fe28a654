# One node with Kafka, Prometheus and Grafana, all published on loopback only.
#
#   export PRECEDENT_TOKEN=$(openssl rand -hex 24) GRAFANA_PASSWORD=...
#   docker compose up --build
name: precedent

services:
  kafka:
    image: apache/kafka:3.9.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped

  precedent:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [serve, --brokers, "kafka:19092", --problems, pump-events, --listen-grpc, "0.0.0.0:50051"]
    environment:
      PRECEDENT__TOKENS__ADMIN__ROLE: admin
      PRECEDENT__TOKENS__ADMIN__SECRET: ${PRECEDENT_TOKEN:?set it to 16 or more random characters}
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:9464:9464"]
    volumes:
      - ${PRECEDENT_CONFIG:-../../config/pump-station.toml}:/etc/precedent/precedent.toml:ro
      - precedent:/var/lib/precedent
    read_only: true
    # A Parquet file is copied here to be read.
    tmpfs: [/tmp]
    stop_grace_period: 15s
    depends_on: [kafka]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.0.2
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana's admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/precedent.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/precedent.yml:ro
      - ../grafana:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  kafka:
  precedent:
  prometheus:
  grafana:
