# shellcheck shell=bash
# Sourced by the scripts that build: finds what is missing, installs it and configures the build.
# docs/installing.md lists the variables that it reads.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=$(realpath -m "${CUVIS_CUDA_BUILD_DIR:-$root/build}")
wheels=${CUVIS_CUDA_WHEEL_DIR:-$build/toolkit}
missing=()
# CXX may have several words, as in "ccache g++".
read -ra cxx <<<"${CXX:-c++}"

say() { echo "${0##*/}: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

quietly() { "$@" &>/dev/null; }

has_header() {
  local prefixes prefix folders=()
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do folders+=("-I$prefix/include"); done
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${cxx[@]}" "${folders[@]}" -E -x c++ - &>/dev/null
}

# need PACKAGE PROBE...: notes the package as missing unless the probe succeeds. A probe, unlike
# dpkg, also accepts a tool that came from pip or conda.
need() { "${@:2}" || missing+=("$1"); }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs the packages noted as missing, and fails if it cannot.
try_install() {
  ((${#missing[@]} > 0)) || return 0
  [[ -z ${CUVIS_CUDA_OFFLINE:-} ]] && has apt-get && { ((EUID == 0)) || has sudo; } || return 1
  say "installing with apt: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  # One dead source fails the update, though the packages may well come from another.
  as_root "${apt[@]}" update >&2 || true
  as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null || return 1
  missing=()
}

install_missing() {
  try_install || die "cannot install what is missing; as root, run: apt-get install ${missing[*]}"
}

need_libraries() {
  need libfmt-dev has_header fmt/format.h
  need libcli11-dev has_header CLI/CLI.hpp
  need libpng-dev has_header png.h
  need libssl-dev has_header openssl/evp.h
  need nlohmann-json3-dev has_header nlohmann/json.hpp
}

need_build_tools() {
  need gcc has "${CC:-cc}"
  need g++ has "${cxx[0]}"
  need cmake has cmake
  need ninja-build has ninja
  need_libraries
}

has_libtiff() { [[ $(PATH=$PATH:/sbin ldconfig -p) == *libtiff.so.[56]* ]]; }

# The library opens libtiff only for a compressed TIFF file, so a build goes on without it.
install_libtiff() {
  local package=libtiff6
  ! grep -qs CODENAME=jammy /etc/os-release || package=libtiff5
  need "$package" has_libtiff
  try_install || say "going on without $package, which compressed TIFF files need"
  missing=()
}

need_test_tools() {
  need doctest-dev has_header doctest/doctest.h
  need python3 has python3
}

# The tests that use one of these skip without it.
need_optional_test_tools() {
  need abigail-tools has abidiff
  need gdal-bin has gdal_translate
  need iproute2 has ip
  need pkg-config has pkg-config
  need spin has spin
}

has_libfuzzer() { compgen -G "$(clang++-22 --print-runtime-dir)/libclang_rt.fuzzer*"; }

need_fuzz_tools() {
  need clang-22 has clang++-22
  need libclang-rt-22-dev quietly has_libfuzzer
}

need_haskell_and_ocaml() {
  need ghc has ghc
  need cabal-install has cabal
  need libghc-hunit-dev quietly ghc-pkg latest HUnit
  need ocaml has ocamlopt
  need ocaml-dune has dune
  need ocaml-findlib has ocamlfind
  need libctypes-ocaml-dev quietly ocamlfind query ctypes.stubs
  need libsexplib0-ocaml-dev quietly ocamlfind query sexplib0
  need libounit-ocaml-dev quietly ocamlfind query ounit2
}

has_python_headers() {
  [[ -f $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]]
}

need_python_tools() {
  need python3-dev quietly has_python_headers
  need python3-venv quietly python3 -c 'import ensurepip'
}

# install_python_packages REQUIREMENTS...: into an environment in the build folder, which sees the
# system's packages too. Sets python to its interpreter.
install_python_packages() {
  python=$build/venv/bin/python3
  [[ -z ${CUVIS_CUDA_OFFLINE:-} ]] || return 1
  say "installing with pip into $build/venv: what ${*#"$root/"} lists"
  [[ -x $build/venv/bin/pip ]] || python3 -m venv --system-site-packages "$build/venv" || return 1
  # Python compiles the few modules that are imported; compiling all of PyTorch takes a while.
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile \
    "${@/#/--requirement=}" >&2
}

meets_requirements() {
  "$1" -c 'import importlib.metadata as installed, packaging.requirements, sys
needs = [packaging.requirements.Requirement(line) for line in sys.stdin.read().split()]
assert all(installed.version(need.name) in need.specifier for need in needs)' < <(grep -v '^#' "$2")
}

# Sets python to an interpreter that can build and test the package, installing one if need be.
find_python() {
  local requirements=$root/scripts/python-requirements.txt
  has_python_headers || return 1
  for python in python3 "$build/venv/bin/python3"; do
    if quietly meets_requirements "$python" "$requirements"; then
      python=$("$python" -c 'import sys; print(sys.executable)')
      return
    fi
  done
  install_python_packages "$requirements"
}

# Puts the cuvis SDK's own consumer on PYTHONPATH, for the test that opens an export with it.
find_vendor_consumer() {
  local folder=$build/vendor requirements=$root/scripts/vendor-requirements.txt
  export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$folder
  [[ -z ${CUVIS_CUDA_OFFLINE:-} ]] || return 0
  quietly meets_requirements "$python" "$requirements" && return
  say "installing with pip into $folder: what ${requirements#"$root/"} lists"
  "$python" -m pip install --quiet --disable-pip-version-check --upgrade --no-deps \
    --only-binary :all: --target "$folder" --requirement "$requirements" >&2
}

# A toolkit that is too old, or that refuses this C++ compiler, is as good as none.
nvcc_works() {
  local host=c++ word
  for word in "${cxx[@]}"; do [[ $word == -* ]] || host=$word; done
  if [[ "${CMAKE_ARGS:-} ${CUVIS_CUDA_CMAKE_OPTIONS:-}" =~ CMAKE_CUDA_HOST_COMPILER=([^ ]+) ]]; then
    host=${BASH_REMATCH[1]}
  fi
  "$1" -ccbin "$host" -E -x cu -include cuda.h /dev/null 2>/dev/null |
    grep -c cuGetProcAddress_v2 >/dev/null
}

# Prints the CUDA version of the installed driver, such as 12.2, or nothing if there is no driver.
driver_cuda_version() {
  python3 -c 'import ctypes
version = ctypes.c_int()
if ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version)) == 0 and version.value:
    print(f"{version.value // 1000}.{version.value % 1000 // 10}")' 2>/dev/null || true
}

# The compiler that pip has is that of CUDA 13, and an older driver loads none of its kernels.
require_driver_for_fetched_nvcc() {
  local version
  version=$(driver_cuda_version)
  [[ -n $version ]] && ((${version%.*} < 13)) || return 0
  die "found no usable CUDA Toolkit 12 or 13. The compiler that pip could fetch needs a driver for" \
    "CUDA 13, and this machine's is for CUDA $version. Install the CUDA Toolkit 12 (on a Jetson:" \
    "apt-get install nvidia-jetpack), set CUDAToolkit_ROOT to where it is, or update the driver"
}

install_wheels() {
  [[ -z ${CUVIS_CUDA_OFFLINE:-} ]] || die "found no CUDA Toolkit 12 or 13; set CUDAToolkit_ROOT"
  need python3-pip python3 -c 'import pip' 2>/dev/null
  install_missing
  require_driver_for_fetched_nvcc
  say "found no usable CUDA Toolkit 12 or 13; installing NVIDIA's compiler with pip into $wheels." \
    "Its kernels need a driver for CUDA 13"
  python3 -m pip install --quiet --upgrade --no-deps --only-binary :all: --target "$wheels" \
    --requirement "$root/scripts/toolkit-requirements.txt" >&2 ||
    die "cannot install NVIDIA's compiler; install the CUDA Toolkit 12 or 13 instead"
}

# Sets nvcc to the first that works. If none does, it fails and leaves nvcc where pip would put one.
find_installed_nvcc() {
  for nvcc in "${CUDAToolkit_ROOT:+$CUDAToolkit_ROOT/bin/nvcc}" "${CUDA_HOME:+$CUDA_HOME/bin/nvcc}" \
    "${CUDA_PATH:+$CUDA_PATH/bin/nvcc}" "$(command -v nvcc)" \
    {/usr/local/cuda,/opt/cuda,"$wheels"/nvidia/cu13}/bin/nvcc; do
    [[ -x $nvcc ]] && nvcc_works "$nvcc" && return
  done
  return 1
}

# Sets nvcc, which it installs if need be.
find_nvcc() {
  find_installed_nvcc && return
  install_wheels
  nvcc_works "$nvcc" || die "$nvcc does not work with ${CXX:-c++}"
}

# configure [CMAKE OPTION]...
configure() {
  local options
  read -ra options <<<"${CUVIS_CUDA_CMAKE_OPTIONS:-}"
  find_nvcc
  say "building in $build"
  # Unlike -G, the variable leaves an existing folder its generator.
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" --log-level=WARNING \
    -DCUVIS_CUDA_NVCC="$nvcc" "$@" "${options[@]}" >/dev/null
}

# CMake would otherwise keep the headers of the Python that it had before.
configure_with_python() {
  configure '-U_Python*' '-UNB_*' -DCUVIS_CUDA_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python" "$@"
}

available_kibibytes() { sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo; }

# Prints one job for each core, or fewer where memory is short, as on a Jetson. A compiler takes up
# to about 1 GiB.
parallel_jobs() {
  local cores gibibytes
  cores=$(nproc) gibibytes=$(($(available_kibibytes) >> 20))
  echo $((gibibytes < 1 ? 1 : gibibytes < cores ? gibibytes : cores))
}

# with_huge_pages COMMAND...: can save a compiler a few percent of its time in a virtual machine. It
# is not for tests, since some of them measure their memory.
with_huge_pages() {
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1${GLIBC_TUNABLES:+:$GLIBC_TUNABLES} "$@"
}

# compile TARGET...
compile() {
  with_huge_pages cmake --build "$build" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(parallel_jobs)}" --target "$@" >&2
}
