#!/usr/bin/env bash
# Installs a wheel, and then the repository by its git URL, each into a new virtual environment
# outside the checkout, and runs a short demo from it. The URL has only what is committed.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$PYTHON" -m build --outdir dist "$repository" > build.log
for source in dist/*.whl "git+file://$repository"; do
  rm -rf venv out
  "$PYTHON" -m venv venv
  venv/bin/pip install --quiet --no-compile --constraint "$repository/requirements.txt" "$source"
  venv/bin/whybeam demo --train-minutes 0.1
  # A packaged config is found, and then asks for a project.
  if message=$(venv/bin/whybeam demo --out elsewhere --runner-config dataflow-gpu 2>&1); then
    exit 1
  fi
  grep -e --project <<< "$message"
done
