#!/bin/sh
# The gate: qaloop commits a fix only if this exits 0. It has no network. Make it as strict as your CI.
set -eu

python3 -m mkdocs build --strict --site-dir "$(mktemp -d)"
