# Roomnight, Postgres and a Temporal cluster on one host. See docs/install.md.
name: roomnight

x-roomnight: &roomnight
  build: ..
  env_file: .env
  environment:
    DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/roomnight
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: roomnight
    TEMPORAL_UI_URL: http://127.0.0.1:8233
    STRIPE_SECRET_KEY: ${STRIPE_SECRET_KEY:?set it in deploy/.env}

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.0
  entrypoint: [sh, -euc]
  restart: on-failure:10

services:
  roomnight:
    <<: *roomnight
    restart: unless-stopped
    stop_grace_period: 30s
    ulimits: { nofile: 65536 }
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9464:9464"]
    depends_on:
      migrate: { condition: service_completed_successfully }
      temporal-namespace: { condition: service_completed_successfully }

  migrate:
    <<: *roomnight
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [-c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_DB: roomnight
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Uses TCP, because the temporary server that initializes the database does not listen on it.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 60

  temporal-schema:
    <<: *temporal-tools
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD}
    command:
      - |
        prepare() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u postgres --db $$1"
          update="$$tool update-schema -d /etc/temporal/schema/postgresql/v12/$$2/versioned"
          $$update || { $$tool create; $$tool setup-schema -v 0.0; $$update; }
        }
        prepare temporal temporal
        prepare temporal_visibility visibility
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      BIND_ON_IP: 0.0.0.0
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: postgres
      POSTGRES_PWD: ${POSTGRES_PASSWORD}
      # The shard count cannot be changed after Temporal's first start.
      NUM_HISTORY_SHARDS: 512
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/roomnight.yml
    configs: [{ source: temporal, target: /etc/temporal/roomnight.yml }]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 90
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    <<: *temporal-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: roomnight
    command: ["temporal operator namespace describe || temporal operator namespace create --retention 720h"]
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: roomnight
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]
    depends_on: [temporal]

configs:
  temporal:
    content: |
      system.enableEagerWorkflowStart: [{ value: true }]
      frontend.enableServerVersionCheck: [{ value: false }]

volumes:
  postgres:
