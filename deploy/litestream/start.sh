#!/bin/sh
# Runs `tailwater serve` under Litestream. If the database is missing, it is first restored from the replica.
# It needs `tailwater` and `litestream` on PATH, and litestream.yml beside it.
set -eu

: "${TAILWATER_DB:?Set it to the path of the SQLite file.}"
: "${LITESTREAM_REPLICA_URL:?Set it to the URL of the replica, such as s3://bucket/tailwater.}"
config="$(dirname "$0")/litestream.yml"

fail() {
  echo "$1" >&2
  exit 1
}

[ $# -eq 0 ] || fail "This takes no arguments. Give the broker's settings as TAILWATER_ variables."

if [ ! -e "$TAILWATER_DB" ]; then
  # Litestream's own -restore-if-db-not-exists starts an empty log over a replica that it cannot put together.
  listing=$(litestream ltx -config "$config" -level all "$TAILWATER_DB") ||
    fail "There is no database, and the replica cannot be read. The broker was not started."
  # The first line is a heading.
  if [ "$(echo "$listing" | wc -l)" -gt 1 ]; then
    download="$TAILWATER_DB.download"
    rm -f "$download" "$download.tmp"
    litestream restore -config "$config" -o "$download" "$TAILWATER_DB"
    tailwater restore "$download"
    rm "$download"
  fi
fi

exec litestream replicate -config "$config" -exec "tailwater serve"
