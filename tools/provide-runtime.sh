#!/bin/sh
# Gives a machine that has no OpenCL device a runtime for its processor. $1 is the environment's bin folder.
set -eu

"$1/clinfo-py" list --no-validate >/dev/null 2>&1 && status=0 || status=$?
# Any other status is a driver that works, or one whose fault another runtime must not hide.
[ "$status" = 3 ] || exit 0

echo "No OpenCL driver offers a device on this machine."
if [ "$(uname -s) $(uname -m)" = "Linux x86_64" ]; then
    echo "Installing Intel's CPU runtime from PyPI into the virtual environment: 265 MiB to download, 830 MiB"
    echo "on disk, under the Intel End User License Agreement for Developer Tools."
    exec "$1/pip" install --quiet --editable '.[cpu]'
fi

if command -v apt-get >/dev/null; then
    install="apt-get update && apt-get install -y pocl-opencl-icd"
elif command -v dnf >/dev/null; then
    install="dnf install -y pocl"
elif command -v pacman >/dev/null; then
    install="pacman -S --noconfirm pocl"
else
    echo "Install PoCL, or your GPU vendor's OpenCL driver, and run this again."
    exit 1
fi
if [ "$(id -u)" = 0 ]; then
    echo "Installing PoCL: $install"
    exec sh -c "$install"
fi
echo "Install PoCL, and run this again:"
echo "  sudo sh -c '$install'"
exit 1
