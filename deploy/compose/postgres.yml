# Two brokers that share one Postgres. See docs/guides/operations/containers.md.
name: tailwater-postgres

x-broker: &broker
  build:
    context: ../..
  environment:
    TAILWATER_JWT_SECRET: ${TAILWATER_JWT_SECRET:?Set it to the output of openssl rand -hex 32}
    TAILWATER_DB: postgres://tailwater@postgres:5432/postgres
    # Apart from the URL, so that it may have any character.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set it to the output of openssl rand -hex 32}
  depends_on:
    postgres:
      condition: service_healthy
  mem_limit: 1g
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s

services:
  broker-1:
    <<: *broker
    ports:
      - 127.0.0.1:4000:4000

  broker-2:
    <<: *broker
    ports:
      - 127.0.0.1:4001:4000

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: tailwater
      POSTGRES_PASSWORD: *password
      POSTGRES_DB: postgres
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on a Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=tailwater]
      interval: 2s
      retries: 30
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  postgres:
