# One broker on SQLite, which Litestream replicates. See docs/guides/operations/containers.md.
name: tailwater-litestream

services:
  broker:
    build:
      context: ../..
      target: litestream
    environment:
      TAILWATER_JWT_SECRET: ${TAILWATER_JWT_SECRET:?Set it to the output of openssl rand -hex 32}
      LITESTREAM_REPLICA_URL: ${LITESTREAM_REPLICA_URL:?Set it to a URL such as s3://bucket/tailwater}
      # Passed on if they are set.
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_REGION:
      # The rest of mem_limit is for Litestream.
      TAILWATER_MEMORY_LIMIT: 1GiB
    ports:
      - 127.0.0.1:4000:4000
    volumes:
      - data:/data
    mem_limit: 1536m
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  data:
