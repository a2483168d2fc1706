#!/usr/bin/env bash
# client.sh PROGRAM FRAME.hdr: converts, streams and records a cube as a script for 1.0 does.
set -euxo pipefail
program=$1
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
export CUVIS_CUDA_SOCKET_DIR=$folder

"$program" convert "$2" "$folder/two.hdr" --device host --wavelengths 640,460 --layout bsq
[[ $(od -An -tu2 "$folder/two.raw" | xargs) == "3 600 1 400" ]]

"$program" record camera "$folder/run" --count 1 --timeout 30 &
"$program" publish camera "$2" --device host --wait 1 --timeout 30 --fps max --json |
  grep '"frames": *1[,}]'
wait $!
cmp "$folder"/run/*.raw "${2%.hdr}.raw"
grep -x 'frame timestamp = 7' "$folder"/run/*.hdr
grep -x 'frame user data = 6e6f7465' "$folder"/run/*.hdr
