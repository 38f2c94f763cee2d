#!/bin/bash
# Tests clinfo-py on Intel's and Mesa's real GPU drivers, with no hardware. Arguments go to pytest.
set -euo pipefail
. "$(dirname "$0")/common.sh"

require_processor x86_64
# Mesa's compiler looks for its library of builtins under /usr/lib alone.
install_packages libclc-15 libexpat1 clinfo
# Only the backports have the library that stands in for a Radeon's kernel driver.
unpack_packages amd64 --target-release bookworm-backports intel-opencl-icd mesa-opencl-icd mesa-drm-shim
run_tests tests/legs/gpu_drivers.py "$@"
