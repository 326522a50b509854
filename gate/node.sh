#!/bin/sh
# The gate: qaloop commits a fix only if this exits 0. It has no network. Make it as strict as your CI.
set -eu

export CI=1  # Or test runners wait for changes.
checks=$(node -p 'const scripts = require("./package.json").scripts ?? {};
    ["lint", "typecheck", "test"].filter(name => scripts[name] && !scripts[name].includes("no test specified")).join(" ")')
for check in ${checks:-build}; do
    npm run "$check"
done
