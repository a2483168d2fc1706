# shellcheck shell=bash
# What the `run STEP BUILD_FOLDER` of the Haskell and OCaml tests have in common.
# shellcheck disable=SC2034 # the callers use the variables

here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../../..")
step=$1
build=$(realpath "$2")

# need PACKAGE PROBE...
need() {
  "${@:2}" &>/dev/null && return
  echo "SKIPPED: needs $1"
  exit 77
}

# extract_examples LANGUAGE SUFFIX: writes the blocks of the language's page as example1.SUFFIX, ...
extract_examples() {
  awk -v fence="\`\`\`$1" -v suffix="$2" '
    /^```/ { file = $0 == fence ? "example" ++count "." suffix : ""; next }
    file { print > file }' "$root/docs/$1.md"
}

# run_suite PROGRAM: runs the step's cases in an empty folder, with the library that they need.
run_suite() {
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  case $step in
    structs) export LD_LIBRARY_PATH=$build/../haskell/echoing ;;
    unloadable) echo 'no library' >libcuvis_cuda.so.1 && export LD_LIBRARY_PATH=$work ;;
  esac
  CUVIS_CUDA_TEST_PTX=$root/tests/cuda/kernels.ptx "$@"
}
