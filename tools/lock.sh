#!/usr/bin/env bash
# Pin every dependency, for every platform and Python version. Needs uv.
cd "$(dirname "$0")/.."
uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate --no-header pyproject.toml -o requirements.lock "$@"
