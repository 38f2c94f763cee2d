#!/bin/bash
# Installs the wheel into a Windows Python under Wine, and runs tests through its clinfo-py.exe. Arguments go to pytest.
set -euo pipefail
. "$(dirname "$0")/common.sh"

# Python does not start under Wine with every kind of standard stream.
windows() { wine "$@" </dev/null 2>&1 | cat; }

stop_wine() {
    wineserver --kill || true
    wineserver --wait
}

require_processor x86_64
command -v micromamba >/dev/null || fail "the leg windows needs micromamba, for Windows's Python."
install_packages wine wine64 gcc-mingw-w64-x86-64-win32 pocl-opencl-icd
# Python 3.12 and later ask WMI about the system, and die of Wine 8's answer.
[ -e "$LEG/python/python.exe" ] || micromamba create --quiet --yes --root-prefix "$LEG/conda" \
    --prefix "$LEG/python" --channel conda-forge --platform win-64 python=3.11

rm -rf "$LEG"/{dist,venv,prefix,intel}
pip=$checkout/.venv/bin/pip
"$pip" wheel --quiet --no-deps --wheel-dir "$LEG/dist" "$checkout"
wheel=$(echo "$LEG"/dist/*.whl)
# pip judges markers by the system that it runs on, so what only Windows needs is named here.
"$pip" download --quiet --dest "$LEG/wheels" --platform win_amd64 --python-version 3.11 --only-binary :all: \
    "$wheel" colorama pefile intel-opencl-rt
rm "$LEG"/wheels/clinfo_py-*

# Microsoft's own C library, and none of Wine's helpers that want a display or a download.
export WINEPREFIX=$LEG/prefix WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,dxgi,winemenubuilder.exe='
unset DISPLAY PYTHONDONTWRITEBYTECODE
trap stop_wine EXIT
wine wineboot --init >/dev/null 2>&1
windows winecfg -v win10
system32=$WINEPREFIX/drive_c/windows/system32
# Wine's own opencl.dll is no loader: it passes calls to the host. The test driver runs its kernels through it.
mv "$system32/opencl.dll" "$LEG/opencl.dll"
x86_64-w64-mingw32-gcc -shared -o "$system32/bcryptprimitives.dll" "$checkout/tools/legs/process-prng.c"

windows "$LEG/python/python.exe" -m venv --without-pip "Z:$LEG/venv"
windows "$LEG/venv/Scripts/python.exe" "Z:$(echo "$LEG"/python/Lib/ensurepip/_bundled/pip-*.whl)/pip" --isolated \
    install --quiet --no-index --no-compile --no-warn-script-location --find-links "Z:$LEG/wheels" "Z:${wheel}[cpu]"
windows "$LEG/venv/Scripts/clinfo-py.exe" list --type cpu
# A test that wants Intel's runtime asks for it.
mkdir "$LEG/intel"
mv "$LEG/venv/Library" "$LEG/intel"
stop_wine

TEST_WINDOWS=$LEG run_tests "$@"
