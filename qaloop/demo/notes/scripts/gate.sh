#!/bin/sh
# Everything that must pass before a change is committed.
set -eu
exec python3 -B -m unittest discover --start-directory tests --top-level-directory .
