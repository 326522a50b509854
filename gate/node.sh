#!/bin/sh
# The gate: qaloop commits a fix only if this exits 0. It has no network. Make it as strict as your CI.
set -eu

export CI=1  # Or test runners wait for changes.
npm run --if-present lint
npm run --if-present typecheck
grep -q 'no test specified' package.json || npm run --if-present test
