#!/usr/bin/env bash
# usage: start.sh PATH/TO/gpumem [SERVE_FLAG...]
# Starts the daemon, runs the quick suite, prints the result and the address, and stays up until told to stop.
set -euo pipefail
gpumem=$1
shift

# The daemon's log comes through a pipe, whose reader passes it on and picks out the address.
exec {log}< <(exec "$gpumem" serve "$@" 2>&1)
daemon=$!
trap 'kill -TERM "$daemon" 2>/dev/null || true' EXIT INT TERM

url=
while [[ -z $url ]] && IFS= read -r -u "$log" line; do
  printf '%s\n' "$line" >&2
  if [[ $line =~ \ listening\ on\ (https?://[^ ]+)$ ]]; then url=${BASH_REMATCH[1]}; fi
done
(
  trap '' INT TERM
  exec cat <&"$log" >&2
) &
relay=$!

if [[ -n $url ]]; then
  echo
  "$gpumem" run --suite quick --url "$url" &
  wait $! || true
  if kill -0 "$daemon" 2>/dev/null; then
    cat <<TEXT

gpumem is serving at $url until you press Ctrl-C. From another shell, try:
  curl -d '{"suite": "link"}' '$url/v1/jobs?wait=60'
TEXT
  fi
fi

# A signal ends a wait early, and the relay ends only with the daemon.
while kill -0 "$relay" 2>/dev/null; do wait "$relay" || true; done
wait "$daemon"
