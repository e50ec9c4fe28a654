#!/usr/bin/env bash
# Records a store and a backup that hold every kind of journal entry, with what they must give
# when they are opened. Run it once for each new format, and never for an old one.
#
# Usage: make-fixture.sh BINARY tests/fixtures/format-N
set -euo pipefail
binary=$(realpath "$1")
mkdir "$2"
cd "$2"
precedent() { USER=engineer "$binary" "$@"; }
rows() {
  echo asset,time,temperature,vibration,duty,mode,wet,alarms,fault,remedy,hours
  seq "$1" "$2" | awk '{
    f = int($1 / 60) % 3; split("normal wear leak", faults); split("low medium high", duties)
    printf "pump-%d,%d,%.1f,%s,%s,auto,%s,a%d|b,%s,mend %d,%d\n", $1 % 2, 1800000000 + $1 * 60,
      50 + 30 * (f == 1) + $1 * 7 % 11, $1 % 17 ? 2 + 9 * (f == 2) + $1 % 5 / 4 : "",
      duties[$1 % 3 + 1], f == 2 ? "yes" : "no", f, faults[f + 1], f, f
  }'
}
propose() { echo "$1" | precedent solve - | grep -o '"ref":"[^"]*' | cut -d '"' -f 4; }

cat >precedent.toml <<'TOML'
name = "fixture"
store = "store"
window = { readings = 3 }
proposals = { keep_for = "100years" }
ranks = { technician = 5 }

[attributes]
temperature = { type = "number", unit = "°C" }
vibration = { type = "number" }
duty = { type = "ordered", levels = ["low", "medium", "high"] }
mode = { type = "category", must_match = true }
wet = { type = "boolean" }
alarms = { type = "set", measure = "jaccard" }

[solution]
fault = { type = "category" }
remedy = { type = "text" }
hours = { type = "number", tolerance = 0.5 }

[rules.rounding]
field = "hours"
set = "math.round(solution.hours)"

[critics.overtime]
when = "solution.hours > 40"
reason = "it takes more than a week"
TOML
rows 0 359 | precedent import -
sed -i 's/^vibration = {/velocity = { was = "vibration",/' precedent.toml
rows 360 379 | sed 1s/vibration/velocity/ | precedent import -
precedent retract --import "$(precedent history | tail -n 1 | cut -f 1)"

event='{"asset": "pump-1", "temperature": 85, "velocity": "2.N", "mode": "auto"}'
precedent feedback "$(propose "$event")" --correct fault=frost --failed --note cracked --evaluator technician
precedent feedback "$(propose "${event/85/55}")" --reject
precedent maintain
precedent case pin 7

propose "${event/85/84}" >ref
rows 100 139 | sed 1s/vibration/velocity/ >events.csv
precedent solve events.csv >proposals.jsonl
precedent export --archived >export.jsonl
precedent history >history.txt
precedent backup backup
chmod -R go+rX .
