#!/bin/bash
# Installs the wheel into a Windows Python under Wine, and runs the tests through its clinfo-py.exe.
# Usage: tools/check-windows.sh [PYTEST ARGUMENT ...]   after `make .venv/test`; `make test-windows` does both
# It needs micromamba. As root on Debian it installs Wine, mingw and PoCL.
# Exit status 77 means that nothing was tested.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$PWD/.venv/bin work=$PWD/.venv/windows

if [ "$(uname -s) $(uname -m)" != "Linux x86_64" ]; then
    echo "WINDOWS WAS NOT TESTED: Wine runs x86-64 programs only on x86-64 Linux, and this is $(uname -s -m)." >&2
    exit 77
fi
if ! command -v wine >/dev/null || ! command -v x86_64-w64-mingw32-gcc >/dev/null ||
    [ ! -e /etc/OpenCL/vendors/pocl.icd ]; then
    apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends \
        wine wine64 gcc-mingw-w64-x86-64-win32 pocl-opencl-icd
fi

# Python 3.12 and later ask WMI about the system, and die of Wine 8's answer.
[ -e "$work/python/python.exe" ] || micromamba create --quiet --yes --root-prefix "$work/conda" \
    --prefix "$work/python" --channel conda-forge --platform win-64 python=3.11

rm -rf "$work"/{dist,venv,prefix,intel}
"$bin/pip" wheel --quiet --no-deps --wheel-dir "$work/dist" .
wheel=$(echo "$work"/dist/*.whl)
# pip judges markers by the system that it runs on, so what only Windows needs is named here.
"$bin/pip" download --quiet --dest "$work/wheels" --platform win_amd64 --python-version 3.11 --only-binary :all: \
    "$wheel" colorama pefile intel-opencl-rt pip
rm "$work"/wheels/clinfo_py-*

# Microsoft's own C library, and none of Wine's helpers that want a display or a download.
export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe='
system32=$WINEPREFIX/drive_c/windows/system32
trap 'wineserver --kill || true' EXIT
windows() { wine "$@" </dev/null 2>&1 | cat; }
wine wineboot --init >/dev/null 2>&1
windows winecfg -v win10
# Wine's own opencl.dll is no loader: it passes calls to the host. The test driver runs its kernels through it.
mv "$system32/opencl.dll" "$work/opencl.dll"
x86_64-w64-mingw32-gcc -shared -o "$system32/bcryptprimitives.dll" tools/process-prng.c
windows "$work/python/python.exe" -m venv --without-pip "Z:$work/venv"
windows "$work/venv/Scripts/python.exe" "Z:$(echo "$work"/wheels/pip-*.whl)/pip" --isolated install --quiet \
    --no-index --no-compile --no-warn-script-location --find-links "Z:$work/wheels" "Z:${wheel}[cpu]"
windows "$work/venv/Scripts/clinfo-py.exe" check --type cpu
# A test that wants Intel's runtime asks for it.
mkdir "$work/intel"
mv "$work/venv/Library" "$work/intel"
wineserver --kill || true
wineserver --wait

TEST_WINDOWS=$work "$bin/pytest" --numprocesses auto --maxprocesses 4 --dist worksteal --quiet "$@"
