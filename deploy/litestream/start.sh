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
# Litestream would go on without its socket, whose path adds 16 bytes to this one.
[ "$(printf %s "$TAILWATER_DB" | wc -c)" -le 87 ] || fail "TAILWATER_DB is over 87 bytes long. Choose a shorter path."
case "$TAILWATER_DB" in
  *://*) fail "TAILWATER_DB is a URL. Litestream replicates only SQLite files." ;;
esac
[ ! -L "$TAILWATER_DB" ] || fail "TAILWATER_DB is a symbolic link. Give the path of the file itself."
# A second Litestream would write to the same replica, and take the first one's socket away.
if litestream info -socket "$TAILWATER_DB-litestream.sock" >/dev/null 2>&1; then
  fail "Litestream is already running for this database. Stop it first."
fi

if [ ! -s "$TAILWATER_DB" ]; then
  rm -f "$TAILWATER_DB"
  case "$LITESTREAM_REPLICA_URL" in
    # To Litestream, a volume that is not mounted looks like an empty replica.
    file://*) [ -d "${LITESTREAM_REPLICA_URL#file://}" ] ||
      fail "There is no database, and the replica's folder does not exist. Mount it, or create it for a new log." ;;
  esac
  echo "There is no database. Looking for it in the replica." >&2
  # Litestream's own -restore-if-db-not-exists starts an empty log over a replica that it cannot put together.
  listing=$(litestream ltx -config "$config" -level all "$TAILWATER_DB") ||
    fail "The replica cannot be read. The broker was not started."
  # The first line is a heading.
  if [ "$(echo "$listing" | wc -l)" -gt 1 ]; then
    download="$TAILWATER_DB.download"
    rm -f "$download" "$download".tmp "$TAILWATER_DB".*.partial
    litestream restore -config "$config" -o "$download" "$TAILWATER_DB" ||
      fail "The replica cannot be restored. The broker was not started."
    # This checks the file, and marks it so that consumers are told of the gap.
    tailwater restore --force --move "$download"
  else
    # SQLite would delete the first. With the second, Litestream would never send the new log.
    for leftover in "$TAILWATER_DB-wal" "$(dirname "$TAILWATER_DB")/.$(basename "$TAILWATER_DB")-litestream"; do
      [ ! -e "$leftover" ] ||
        fail "The replica is empty, but $leftover is left of an earlier log. Check the URL, or remove that for a new log."
    done
    echo "The replica is empty. This starts a new log." >&2
  fi
fi

exec litestream replicate -config "$config" -exec "tailwater serve"
