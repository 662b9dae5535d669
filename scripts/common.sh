# Set-up that the other scripts share. It prints to standard error only, and reads nothing from
# standard input, so that scripts/run can stand in a pipe.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system: going on as if it had the likes of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  {
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } </dev/null >&2
}

library_packages=(libboost-dev libcli11-dev libfmt-dev libgmock-dev libgtest-dev libhwy-dev
  libmatio-dev libsodium-dev libxxhash-dev libzip-dev nlohmann-json3-dev opencl-c-headers zlib1g-dev)
gnuradio_packages=(gnuradio-dev pkg-config)

install_build_packages() { install_packages ccache g++ cmake ninja-build "${library_packages[@]}"; }

# Builds the given targets, or all, of a preset. The lock lets both ends of a pipe call this at once.
build_preset() {
  local preset=$1 folder=$2
  shift 2
  mkdir -p "$root/$folder"
  (
    flock 9
    cd "$root"
    install_build_packages
    if [[ ! -f $folder/build.ninja ]]; then
      cmake --preset "$preset" -DPARIFOLD_WERROR="${CI:-OFF}"
    fi
    if [[ $(ninja -C "$folder" -n "$@") != *"no work to do"* ]]; then
      ninja -C "$folder" "$@"
    fi
  ) 9>"$root/$folder/.lock" </dev/null >&2
}

build() { build_preset default build "$@"; }

# Puts the Python tools in .venv, or other requirements in another folder, and that on the PATH.
use_python_tools() {
  local venv=${1:-$root/.venv} requirements=${2:-$root/scripts/requirements.txt}
  if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    install_packages python3-venv
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" </dev/null >&2
    cp "$requirements" "$venv/requirements.txt"
  fi
  PATH=$venv/bin:$PATH
}

# The default build, with the Python package in build/python.
build_with_python() {
  use_python_tools
  install_packages python3-dev
  build build.ninja
  if ! grep -q '^PARIFOLD_PYTHON:BOOL=ON' "$root/build/CMakeCache.txt"; then
    cmake -S "$root" -B "$root/build" -DPARIFOLD_PYTHON=ON \
      -DPython_EXECUTABLE="$root/.venv/bin/python" >&2
  fi
  build
}

# GoogleTest's filters: for the tests of error rates, and for those that PoCL spends minutes compiling.
slow_tests='*Decibel*:PublishedCurve.*:*ScalesItsInputWell*'
opencl_tests='*opencl*:*OpenCl*'
# The CPU's and CUDA's conformance tests, and a few that reach each OpenCL kernel.
quick_tests='*/cpu*:*/cuda*:*Cpu*:*ReportsGoodAndFailing*/opencl*:*UsesTheTailBits/opencl'
quick_tests+=":*EveryOutputOfARateMatched*/opencl-$slow_tests"

use_test_data() {
  PARIFOLD_TEST_DATA=$(realpath -m "${PARIFOLD_TEST_DATA:-$root/../shared}")
  export PARIFOLD_TEST_DATA
}

# Runs pytest, and beside it a process of the given GoogleTest program for each filter, as most
# tests use one core. Their output comes one after another. Fails if any of them does.
run_tests() {
  local program=$1 filter logs i pids=() status=0
  shift
  use_python_tools
  use_test_data
  cd "$root"
  logs=$(mktemp -d)
  # A script's background jobs ignore Ctrl-C.
  trap "kill \$(jobs -p) 2>/dev/null || true; rm -r '$logs'" EXIT
  for filter in "$@"; do
    "$program" --gtest_brief=1 --gtest_filter="$filter" &>"$logs/${#pids[@]}" &
    pids+=($!)
  done
  pytest -q || status=1
  for i in "${!pids[@]}"; do
    wait "${pids[i]}" || status=1
    cat "$logs/$i"
  done
  return "$status"
}
