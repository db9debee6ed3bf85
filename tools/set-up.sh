# shellcheck shell=bash
# Sourced by the scripts beside it.

need_cuda() {
  command -v nvcc >/dev/null || PATH=$PATH:/usr/local/cuda/bin
  command -v nvcc >/dev/null && return
  echo "nvcc is neither on the PATH nor in /usr/local/cuda/bin. Install the CUDA Toolkit." >&2
  exit 1
}

cuda_home() { dirname "$(dirname "$(readlink -f "$(command -v nvcc)")")"; }

# Installs the missing ones among these Debian packages; "cmake" and the like are not missing if
# the command exists. Where it cannot install, CMake downloads Boost and doctest, and leaves out
# the optional programs.
need_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    command -v "${package%-build}" >/dev/null && continue
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  if ! { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null; }; then
    echo "They could not be installed; going on without them." >&2
  fi
}

# Makes a conda-forge environment under build/, once, and prints its folder.
conda_environment() {
  local folder=$PWD/build/environments/$1
  if [[ ! -e $folder/.complete ]]; then
    command -v micromamba >/dev/null || { echo "This needs micromamba, to install: ${*:2}" >&2; return 1; }
    echo "Installing from conda-forge: ${*:2}" >&2
    rm -rf "$folder"
    micromamba create -y -q -p "$folder" -c conda-forge "${@:2}" >&2 || return
    touch "$folder/.complete"
  fi
  echo "$folder"
}

configure() {
  local generator=()
  [[ ! -e build/CMakeCache.txt ]] && command -v ninja >/dev/null && generator=(-G Ninja)
  cmake -S . -B build "${generator[@]}" --log-level=WARNING "$@"
}
