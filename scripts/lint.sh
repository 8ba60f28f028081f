#!/usr/bin/env bash
# Runs every static check, and fails at the end if any of them failed. Needs no QGIS.
set -e
source "$(dirname "$0")/setup.sh"
cd "$ROOT"
make_venv "$TERRAGLASS_CACHE/venv-lint" scripts/requirements-lint.txt python3
PATH=$TERRAGLASS_CACHE/venv-lint/bin:$PATH

failed=()
check() {
    echo "== $1"
    "${@:2}" || failed+=("$1")
}
shipped=($(python scripts/package.py --list | grep '\.py$'))

# mypy takes the package's name from its folder, and a checkout can have any name.
links=$(mktemp -d)
trap 'rm -r "$links"' EXIT
ln -s "$ROOT" "$links/terraglass"
check_types() (
    cd "$links"
    mypy --config-file "$ROOT/pyproject.toml" --cache-dir "$ROOT/.mypy_cache" \
        "${shipped[@]/#/terraglass/}"
)

check "ruff" ruff check -q .
check "ruff format" ruff format -q --check .
check "mypy" check_types
check "bandit" bandit -q --ignore-nosec "${shipped[@]}"
check "Qt 6" flake8 --isolated --select=QGS4 "${shipped[@]}"
check "imports" python scripts/check_imports.py

if ((${#failed[@]})); then
    printf 'Failed: %s\n' "${failed[@]}"
    exit 1
fi
