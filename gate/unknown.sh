#!/bin/sh
# The gate: qaloop commits a fix only if this exits 0. It has no network. Make it as strict as your CI.
set -eu

echo "The gate checks nothing yet. Put the project's tests in qa/gate.sh." >&2
exit 1
