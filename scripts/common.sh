# shellcheck shell=bash
# What the scripts share: the packages that the project needs, and how it is built. Source it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_DIR=${BUILD_DIR:-build}
JOBS=${JOBS:-$(nproc)}

packages_for() {
  case $1 in
    build) echo gcc libc6-dev make cmake pkg-config flex bison libpcre2-dev libsqlite3-dev zlib1g-dev libzstd-dev \
      libisal-dev libarchive-dev liblzma-dev libbz2-dev nettle-dev libelf-dev libmsgpack-dev liblz4-dev libiberty-dev \
      libcjson-dev libexpat1-dev libyaml-dev libmd-dev libotf2-trace-dev ;;
    browser) echo chromium ;;
    test) echo git time libcmocka-dev g++ libbenchmark-dev curl python3 gzip xz-utils zstd libopenmpi-dev \
      openmpi-bin python3-pytest python3-pytest-xdist lowdown groff-base zsh fish ;;
    package) echo lowdown dpkg-dev file fakeroot python3-pip python3-setuptools python3-wheel ;;
    venv) echo python3-venv python3-pytest python3-pytest-xdist ;;
    git) echo git ;;
    fuzz) echo clang libclang-rt-dev llvm python3 libcmocka-dev time ;;
    pipeline) echo ninja-build ccache ;;
    hip) echo hipcc ;;
    lint) echo git clang-format clang-tidy flake8 mypy shellcheck libsimdjson-dev ;;
    ci) echo python3-junitparser python3-sarif-python-om python3-yaml cmark-gfm vim libonig5 ;;
  esac
}

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -q "$@"
}

# Installs what is missing of the named groups of packages.
install_packages() {
  local group package needed=()
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so the build relies on what is installed; scripts/common.sh lists it." >&2
    return
  fi
  for group in "$@"; do
    for package in $(packages_for "$group"); do
      [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] && continue
      needed+=("$package")
    done
  done
  [ ${#needed[@]} -gt 0 ] || return 0
  echo "Installing ${needed[*]}"
  apt_get update || echo "The package lists could not all be updated; trying those at hand." >&2
  apt_get install -y --no-install-recommends "${needed[@]}"
}

# Builds everything in $BUILD_DIR. The arguments go to cmake.
build() {
  cmake -S . -B "$BUILD_DIR" "$@"
  cmake --build "$BUILD_DIR" --parallel "$JOBS"
}
