# docker compose up --build                  Kafka, a feeder of orders, and Weir on examples/demo
# docker compose up --build --scale weir=3   the same, with three instances of Weir as a cluster
# docker compose run --build --rm test       the integration tests, against this Kafka
# docker compose down --volumes              forget all topics and state
#
# From the host, Kafka is at 127.0.0.1:9092, and the schema registry at
# http://127.0.0.1:8081/apis/ccompat/v6. The registry keeps its schemas in memory only.
# `docker compose port weir 7580` gives the console's address. It shows rows if you set
# WEIR_HTTP_TOKEN.
name: weir

x-kafka-image: &kafka-image docker.io/apache/kafka:4.4.0

services:
  kafka:
    image: *kafka-image
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka-data:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  registry:
    image: docker.io/apicurio/apicurio-registry-mem:2.3.1.Final
    ports: ["127.0.0.1:8081:8080"]

  create-orders:
    image: *kafka-image
    depends_on:
      kafka: {condition: service_healthy}
    command: >
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic orders --partitions 3

  feeder:
    image: *kafka-image
    init: true
    depends_on:
      create-orders: {condition: service_completed_successfully}
    volumes: ["./deploy/feed-orders.sh:/feed-orders.sh:ro"]
    command:
      - bash
      - -c
      - >
        bash /feed-orders.sh |
        /opt/kafka/bin/kafka-console-producer.sh --bootstrap-server kafka:19092 --topic orders

  weir:
    build: {context: ., dockerfile: deploy/Dockerfile}
    depends_on:
      create-orders: {condition: service_completed_successfully}
    read_only: true
    tmpfs: [/tmp]
    # The state's volume has no name, so that each instance gets its own.
    volumes: ["./examples/demo:/pipeline:ro", /var/lib/weir]
    environment:
      WEIR_CLUSTER: "true"
      WEIR_MODE: continuous
      WEIR_KAFKA_BOOTSTRAP_SERVERS: kafka:19092
      WEIR_SCHEMA_REGISTRY_URL: http://registry:8080/apis/ccompat/v6
      WEIR_STATE_DIR: /var/lib/weir
      WEIR_HTTP_LISTEN: 0.0.0.0:7580
      WEIR_HTTP_TOKEN: ${WEIR_HTTP_TOKEN:-}
    # Each instance takes a free port of this range.
    ports: ["127.0.0.1:7580-7595:7580"]
    command: [run, /pipeline]
    stop_grace_period: 30s
    # Readiness, in place of the image's check, so that `up --wait` waits for a running pipeline.
    healthcheck:
      test: [CMD, curl, --silent, --fail-with-body, --noproxy, "*", "http://127.0.0.1:7580/readyz"]
      interval: 5s
      timeout: 5s
      start_period: 60s

  test:
    profiles: [test]
    build: {context: ., dockerfile: deploy/Dockerfile, target: test}
    init: true
    depends_on:
      kafka: {condition: service_healthy}
      registry: {condition: service_started}
    environment:
      WEIR_TEST_BROKER: kafka:19092
      WEIR_TEST_REGISTRY: http://registry:8080/apis/ccompat/v6
      WEIR_TEST_BROKER_IS_DISPOSABLE: 1

volumes:
  kafka-data:
