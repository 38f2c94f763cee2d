#!/bin/bash
# Tests clinfo-py on arm64 with PoCL: under qemu-user, or natively on an Arm host. Arguments go to pytest.
set -euo pipefail
. "$(dirname "$0")/common.sh"

# Usage: emulate NAME PROGRAM
# Writes bin/NAME, which runs a program of $root. Its argv[0] is the script, so that a Python starts its
# workers through qemu as well, and the kernel needs no binfmt entry.
emulate() {
    cat > "$LEG/bin/$1" <<END
#!/bin/sh
export PYTHONHOME="$root/usr" PYTHONPATH="$LEG/site" LD_LIBRARY_PATH="$root/usr/lib/aarch64-linux-gnu"
exec "$root/usr/bin/qemu-aarch64" -cpu neoverse-n1 -L "$root" -0 "\$0" "$root/usr/bin/$2" "\$@"
END
    chmod +x "$LEG/bin/$1"
}

require_processor x86_64 aarch64
rm -rf "${LEG:?}/bin"
mkdir "$LEG/bin"
if [ "$(uname -m)" = aarch64 ]; then
    install_packages pocl-opencl-icd clinfo
    ln -s "$checkout/.venv/bin/clinfo-py" "$LEG/bin/"
else
    unpack_packages amd64 qemu-user/bookworm-backports
    unpack_packages arm64 python3.11 pocl-opencl-icd clinfo
    emulate python python3.11
    emulate clinfo clinfo
    # PoCL links each kernel with it.
    emulate aarch64-unknown-linux-gnu-ld aarch64-linux-gnu-ld.bfd
    "$checkout/.venv/bin/pip" install --quiet --upgrade --target "$LEG/site" --only-binary :all: \
        --python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 "$checkout"
    sed "1c #!$LEG/bin/python" "$LEG/site/bin/clinfo-py" > "$LEG/bin/clinfo-py"
    chmod +x "$LEG/bin/clinfo-py"
fi
run_tests tests/legs/arm64.py "$@"
