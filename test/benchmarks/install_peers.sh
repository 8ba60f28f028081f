#!/usr/bin/env bash
# Installs the programs that Terraglass is timed against. GNU time reads their peak memory.
set -e
source "$(dirname "$0")/../../scripts/setup.sh"

apt_install otb-bin libotb-apps grass-core saga time
make_venv "$TERRAGLASS_CACHE/venv-peers" "$ROOT/test/benchmarks/requirements-peers.txt" python3
