#!/usr/bin/env bash
# Reports, over gRPC, that a proposal was right and that its remedy worked.
# Usage: grpcurl.sh WORK_ORDER REF [ADDRESS]. A token is read from PRECEDENT_TOKEN.
set -euo pipefail
export PRECEDENT_TOKEN=${PRECEDENT_TOKEN:-}

# grpcurl fills in the token itself, which keeps it out of `ps`.
jq -n --arg id "$1" --arg ref "$2" \
  '{feedback: {$id, $ref, verdict: "VERDICT_CONFIRM", outcome: "OUTCOME_WORKED"}}' |
  grpcurl -plaintext -expand-headers -H "authorization: Bearer \${PRECEDENT_TOKEN}" -d @ \
    "${3:-127.0.0.1:50051}" precedent.v1.ReviseService/SubmitFeedback
