#!/usr/bin/env bash
# Prints the tables of docs/performance.md, with the peers timed in the same run.
# Usage: performance.sh DATA_FOLDER. Needs Linux, Rust, Python 3, Java and an idle machine.
set -euo pipefail
DATA=$(realpath "${1:?usage: performance.sh DATA_FOLDER}")
cd "$(dirname "$0")/../.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/precedent-tools
if [[ -z ${PYTHON:-} ]]; then
  python3 -m venv "$cache/peers"
  "$cache/peers/bin/pip" install -q -r tests/peers/requirements.txt
  PYTHON=$cache/peers/bin/python
fi
cargo build --release --workspace --locked

WORKLOADS=$(mktemp -d)
KAFKA_RUN=$(mktemp -d)
KAFKA_BROKERS=127.0.0.1:${KAFKA_PORT:-29092}
export DATA PYTHON WORKLOADS KAFKA_RUN KAFKA_BROKERS
trap 'tests/tools/kafka.sh stop; rm -rf "$WORKLOADS" "$KAFKA_RUN"' EXIT
bench() { cargo bench --quiet --workspace --locked --bench "$@"; }

"$PYTHON" tests/peers/retrieval.py "$WORKLOADS"
bench retrieval
bench conditions
bench quality -- general
bench measures

tests/tools/kafka.sh install
tests/tools/kafka.sh start
bench performance
