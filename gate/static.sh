#!/bin/sh
# The gate: qaloop commits a fix only if this exits 0. It has no network. Make it as strict as your CI.
set -eu

test -s index.html
if command -v node >/dev/null; then
    find . -name '*.js' ! -path '*/node_modules/*' ! -name '*.min.js' -exec sh -c '
        for script; do
            node --check "$script" 2>/dev/null || node --check --input-type=module <"$script" || exit 1
        done' sh {} +
fi
