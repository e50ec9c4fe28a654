#!/usr/bin/env bash
# Checks the console's source, and drives it in Chromium. Needs target/debug/precedent and npm.
set -euo pipefail
cd "$(dirname "$0")/../../crates/service/console"

npm ci --silent --ignore-scripts
# The vendored chart library is the locked release, unchanged.
cmp vendor/chart.umd.min.js node_modules/chart.js/dist/chart.umd.min.js
npm run check
npm test
