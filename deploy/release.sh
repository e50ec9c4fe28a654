#!/usr/bin/env bash
# Builds precedent-VERSION-TARGET.tar.gz and its checksum, and prints the archive's path.
# Usage: release.sh [FOLDER]. PRECEDENT names a program to pack in place of a new release build.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
target=${CARGO_TARGET_DIR:-$root/target}
out=$(realpath -m "${1:-$target/archive}")

if [[ -z ${PRECEDENT:-} ]]; then
  cargo build --release --locked --manifest-path "$root/Cargo.toml" --package precedent
  PRECEDENT=$target/release/precedent
fi
name=$("$PRECEDENT" --version | tr ' ' -)-$(rustc --print host-tuple)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$out" "$stage/$name/completions"
install -s "$PRECEDENT" "$stage/$name/precedent"
# Only what is committed, so that no store or secret left in a checkout is shipped.
git -C "$root" archive HEAD README.md config deploy docs proto | tar -x -C "$stage/$name"
cp "$root/crates/service/console/vendor/LICENSE.md" "$stage/$name/LICENSE-chart.js.md"
"$PRECEDENT" openapi >"$stage/$name/openapi.json"
for shell in bash zsh fish; do
  "$PRECEDENT" completions "$shell" >"$stage/$name/completions/precedent.$shell"
done

tar -czf "$out/$name.tar.gz" --owner=0 --group=0 --sort=name -C "$stage" "$name"
(cd "$out" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$out/$name.tar.gz"
