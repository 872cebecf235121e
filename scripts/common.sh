# shellcheck shell=bash
# Set-up shared by the scripts here and bench/run. Leaves the shell in the source root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(make ocl-icd-opencl-dev opencl-clhpp-headers libspdlog-dev libfmt-dev nlohmann-json3-dev
  libtomlplusplus-dev libcli11-dev libxxhash-dev libopenblas-dev)
# Reference BLAS and LAPACK rank below OpenBLAS among Debian's alternatives, so it stays the system's library.
# shellcheck disable=SC2034
TEST_PACKAGES=(pocl-opencl-icd libopenblas64-0-pthread libblas3 libblas-test liblapack3 liblapack-test liblapacke
  libgtest-dev libgmock-dev librapidcheck-dev binutils dpkg-dev file groff-base pkg-config)

# Installs the build packages, and those named, that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so assuming that it has the equivalents of: ${BUILD_PACKAGES[*]} $*"
    return
  fi
  local missing=() as_root=()
  for package in "${BUILD_PACKAGES[@]}" "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts the PyPI wheels and the Python tools in build/venv, and that on the PATH.
use_python_environment() {
  if ! cmp -s scripts/requirements.txt build/venv/requirements.txt; then
    echo "Installing from PyPI into build/venv: $(sed 's/[<>=].*//' scripts/requirements.txt | xargs)"
    python3 -m venv build/venv
    build/venv/bin/pip install -q --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt build/venv/
  fi
  PATH=$PWD/build/venv/bin:$PATH
}

# The arguments are CMake options. BUILD_DIR and BUILD_TARGET choose where and what.
# Compiling each target as one file takes a third of the time. UNITY=OFF rebuilds less after an edit.
# shellcheck disable=SC2120
build() {
  local folder=${BUILD_DIR:-build}
  echo "Building in $folder/"
  cmake -S . -B "$folder" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF \
    -DCMAKE_UNITY_BUILD="${UNITY:-ON}" -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "$@" >/dev/null
  cmake --build "$folder" --parallel "$(nproc)" --target "${BUILD_TARGET:-all}"
}
