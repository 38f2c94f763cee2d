#!/bin/bash
# Installs the package into clean environments outside the checkout, and uses it there.
# Usage: tools/check-install.sh [INSTALLER:SOURCE ...]   with pip, pipx or uv, and wheel, sdist or git
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
[ $# -gt 0 ] || set -- {pip,pipx,uv}:{wheel,sdist,git}

python3 -m venv tools
tools/bin/pip install --quiet build pipx uv
tools/bin/python -m build --outdir dist "$checkout" >/dev/null

for route in "$@"; do
    case ${route#*:} in
        wheel) source=$(echo "$work"/dist/*.whl) ;;
        sdist) source=$(echo "$work"/dist/*.tar.gz) ;;
        git) source="git+file://$checkout" ;;
    esac
    prefix=$work/${route/:/-}
    case ${route%:*} in
        pip) python3 -m venv "$prefix" && "$prefix/bin/pip" install --quiet "$source" ;;
        pipx) PIPX_HOME=$prefix PIPX_BIN_DIR=$prefix/bin PIPX_MAN_DIR=$prefix/share/man \
            tools/bin/pipx install --quiet "$source" ;;
        uv) UV_TOOL_DIR=$prefix/tools UV_TOOL_BIN_DIR=$prefix/bin tools/bin/uv tool install --quiet "$source" ;;
    esac
    for command in list "dump --json" "bench --time 0.02" "dump -o page.html" check; do
        # shellcheck disable=SC2086
        "$prefix/bin/clinfo-py" $command >/dev/null
    done
    [ -n "$(find "$prefix" -path '*/clinfo_py/report/schema.json')" ]
    # uv does not link man pages.
    [ "${route%:*}" = uv ] || MANPATH=$prefix/share/man man clinfo-py | grep "EXIT STATUS" >/dev/null
    echo "$route works"
done
