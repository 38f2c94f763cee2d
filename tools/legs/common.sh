# shellcheck shell=bash
# Sourced by the script of each leg. A leg keeps all that it needs in a folder of its own under .legs/.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export LEG=$checkout/.legs/$(basename "$0" .sh)
root=$LEG/root

fail() {
    echo "NOT TESTED: $1" >&2
    exit "${2:-1}"
}

# The status 77 lets a caller tell a leg that is not for this processor from one that failed.
require_processor() {
    [[ " $* " = *" $(uname -m) "* ]] || fail "the leg $(basename "$LEG") cannot run on $(uname -m)." 77
}

# For the packages that work only in their own place. Only this needs root, and only if one is missing.
install_packages() {
    [ "$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" != installed ] || return 0
    [ "$(id -u)" = 0 ] || fail "run this first: sudo apt-get install $*"
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

# Usage: unpack_packages ARCHITECTURE APT_ARGUMENT...
# Unpacks packages of Debian 12 or its backports under $root, with all that they depend on, and installs
# nothing. It keeps what an earlier run unpacked for the same arguments.
unpack_packages() {
    local architecture=$1 state=$LEG/apt mirror
    ! grep -qsxF -- "$*" "$LEG/unpacked" || return 0
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' 'Component: main')
    rm -rf "$state"
    mkdir -p "$state"/{lists,archives}/partial "$root"
    touch "$state/status"
    for suite in bookworm bookworm-backports; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror%%$'\n'*} $suite main"
    done > "$state/sources.list"
    cat > "$state/apt.conf" <<EOF
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Etc::sourcelist "$state/sources.list";
Dir::Etc::sourceparts "/dev/null";
Acquire::Languages "none";
APT::Architecture "$architecture";
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
#clear APT::Architectures;
#clear APT::Update;
EOF
    local apt=(apt-get -qq --config-file "$state/apt.conf" -o "APT::Architectures=$architecture")
    "${apt[@]}" update --error-on=any
    "${apt[@]}" install --download-only "${@:2}"
    printf '%s\0' "$state"/archives/*.deb | xargs -0 -P "$(nproc)" -I {} dpkg-deb --extract {} "$root"
    rm -rf "$state"
    echo "$*" >> "$LEG/unpacked"
}

# Usage: run_tests FILE PYTEST_ARGUMENT...
run_tests() {
    cd "$checkout" && exec .venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet "$@"
}

grep -qsx VERSION_CODENAME=bookworm /etc/os-release || fail "the leg $(basename "$LEG") needs Debian 12."
mkdir -p "$LEG"
