# Litestream 0.5's settings for a Tailwater log. start.sh runs it with these.
# docs/guides/operations/litestream.md explains both.

# The broker finds Litestream by this socket, and holds its writes back while Litestream checkpoints. Without that the
# write-ahead log grows under load, and Litestream 0.5.10 can damage the replica.
socket:
  enabled: true
  path: "${TAILWATER_DB}-litestream.sock"

logging:
  level: warn
  type: json
  stderr: true

# How long each copied change also stays on the database's own disk. The default is 5m.
l0-retention: 1m

dbs:
  - path: "${TAILWATER_DB}"
    # The broker asks for a checkpoint at this length, so it must not be higher.
    min-checkpoint-page-count: 2000
    # Never: a truncating checkpoint keeps the broker from writing while the whole database is copied.
    truncate-page-n: 0
    replica:
      url: "${LITESTREAM_REPLICA_URL}"
      # Looking for changes to send costs no request, so this can be shorter than the second between copies.
      sync-interval: 250ms
