#!/usr/bin/env bash
# usage: bundle.sh BUILD_FOLDER TOOLCHAIN OUT_FOLDER
# Packs the two programs with the toolchain's libraries that they load, so that they run from any folder.
set -euo pipefail
build=$1 toolchain=$2 out=$3
source_folder=$(dirname "$0")/..
bundle=$out/gpumem

rm -rf "$bundle"
mkdir -p "$bundle/bin" "$bundle/lib"
cp "$build"/bin/gpumem{,-worker} "$bundle/bin"
cp -r "$source_folder"/{README.md,docs,examples} "$bundle"

ldd "$build"/bin/gpumem{,-worker} | grep -o "[^[:space:]]*\.so[^[:space:]]* (" | tr -d ' (' | sort -u |
  while read -r library; do
    if [[ $(realpath -m "$library") == "$(realpath "$toolchain")"/* ]]; then cp -Lf "$library" "$bundle/lib"; fi
  done

for file in "$bundle"/{bin,lib}/*; do
  "$(g++ -print-prog-name=strip)" --strip-unneeded "$file"
  # libSQLiteCpp names libsqlite3 by its path in the toolchain.
  for needed in $(patchelf --print-needed "$file"); do
    if [[ $needed == /* ]]; then patchelf --replace-needed "$needed" "$(patchelf --print-soname "$needed")" "$file"; fi
  done
  # shellcheck disable=SC2016 # the loader expands $ORIGIN
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$file"
done

tar -czf "$out/gpumem.tar.gz" --owner=0 --group=0 -C "$out" gpumem
echo "$out/gpumem.tar.gz"
