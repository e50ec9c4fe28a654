#!/usr/bin/env bash
# Validates deploy/ without a container engine or a cluster. Usage: check-deploy.sh BINARY
set -euo pipefail
binary=$(realpath "$1")
cd "$(dirname "$0")/../../deploy"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

PRECEDENT_TOKEN=unused GRAFANA_PASSWORD=unused docker-compose -f compose/compose.yaml config --quiet
promtool check config compose/prometheus.yml
promtool test rules prometheus/alerts.test.yml
kustomize build kubernetes >/dev/null

# The cluster's configuration, with its secrets somewhere that they can be made.
mkdir "$scratch/tls" "$scratch/tokens"
for token in admin cmms; do openssl rand -hex 24 >"$scratch/tokens/$token"; done
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=precedent \
  -keyout "$scratch/tls/tls.key" -out "$scratch/tls/tls.crt" 2>/dev/null
sed "s|/run/|$scratch/|g" kubernetes/precedent.toml >"$scratch/precedent.toml"
"$binary" check --config "$scratch/precedent.toml"

# systemd only warns of an unknown key, so any output is a failure.
sed "s|/usr/local/bin/precedent|$binary|" systemd/precedent.service >"$scratch/precedent.service"
if systemd-analyze verify "$scratch/precedent.service" 2>&1 | grep precedent; then exit 1; fi
