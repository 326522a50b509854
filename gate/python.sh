#!/bin/sh
# The gate: qaloop commits a fix only if this exits 0. It has no network. Make it as strict as your CI.
set -eu

python3 -m compileall -q -x '/(\.|node_modules|v?env/)' .
if python3 -c 'import pytest' 2>/dev/null; then
    python3 -m pytest || [ $? = 5 ]  # 5: there are no tests yet
elif [ -d tests ] && [ ! -f tests/__init__.py ]; then
    python3 -m unittest discover -s tests || [ $? = 5 ]
else
    python3 -m unittest || [ $? = 5 ]
fi
