#!/usr/bin/env bash
# Reports, over HTTP, the fault that a work order found. Running it again teaches nothing twice.
# Usage: curl.sh WORK_ORDER REF FAULT [URL]. A token is read from PRECEDENT_TOKEN.
set -euo pipefail

# jq makes JSON of the arguments, whatever they hold. A header in a file stays out of `ps`.
jq -n --arg id "$1" --arg ref "$2" --arg fault "$3" \
  '{feedback: {$id, $ref, verdict: "VERDICT_CORRECT", solution: {$fault}}}' |
  curl --silent --show-error --fail-with-body --retry 5 --json @- \
    --header @<(echo "authorization: Bearer ${PRECEDENT_TOKEN:-}") \
    "${4:-http://127.0.0.1:9464}/v1/submit-feedback"
