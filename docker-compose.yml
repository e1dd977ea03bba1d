# docker compose up -d                   Kafka, navtropy, Prometheus, Alertmanager and Grafana
# docker compose --profile demo up -d    the same, fed by a simulated shop
# See docs/deployment.md for the token, your own traffic, and several workers.
name: navtropy

x-navtropy: &navtropy
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Time to write a last checkpoint.
  stop_grace_period: 1m
  depends_on:
    topic: {condition: service_completed_successfully}

x-settings: &settings
  # Left empty, a token is made at the first start.
  NAVTROPY_SERVER__TOKEN: ${NAVTROPY_SERVER__TOKEN:-}
  NAVTROPY_ALERTS__ALERTMANAGERS: http://alertmanager:9093
  NAVTROPY_ALERTS__DASHBOARD_URL: http://localhost:8477/

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 12

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    # Setting one broker option drops all of the image's defaults, so this list is complete.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://localhost:29093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:29093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *probe
      test: [CMD, bash, -c, "</dev/tcp/kafka/19092"]

  topic:
    image: apache/kafka:4.3.1
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic clicks --partitions 6
    depends_on:
      kafka: {condition: service_healthy}

  navtropy:
    <<: *navtropy
    command: >-
      serve --source kafka://kafka:19092/clicks
      --listen 0.0.0.0:8477 --state /var/lib/navtropy/state
    environment: *settings
    ports: ["127.0.0.1:8477:8477"]
    volumes: ["navtropy:/var/lib/navtropy"]

  # In place of `navtropy`, never beside it: each alert would come twice.
  worker:
    <<: *navtropy
    profiles: [workers]
    command: >-
      serve --source kafka://kafka:19092/clicks --group navtropy-workers
      --listen 0.0.0.0:8477 --state /var/lib/navtropy/state
    environment: *settings
    deploy: {replicas: 3}
    ports: ["127.0.0.1:8477-8486:8477"]
    volumes: ["workers:/var/lib/navtropy"]

  shop:
    <<: *navtropy
    profiles: [demo]
    # A second run would send its day of history again.
    restart: "no"
    command: >-
      simulate --out kafka://kafka:19092/clicks --live --start now-26h --duration 30d
      --incident broken-link@25h+70m
    healthcheck: {disable: true}
    stop_signal: SIGINT

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/${PROMETHEUS_CONFIG:-prometheus.yml}
      - --storage.tsdb.path=/prometheus
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./config/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./config/alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9093/-/ready"]

  grafana:
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    # No account is made, so there is no password to guess. Visitors can look and not change.
    environment:
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/navtropy.json
    volumes:
      - ./config/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./config/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  navtropy:
  workers:
  prometheus:
  alertmanager:
  grafana:
