#!/bin/bash
# Downloads and verifies the installer and oc, for the machine that this runs on. PIN is the SHA-256 of the
# release's sha256sum.txt.

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1; }

platform() {
  case $(uname -sm) in
    'Linux x86_64') echo linux ;;
    'Linux aarch64' | 'Linux arm64') echo linux-arm64 ;;
    'Darwin x86_64') echo mac ;;
    'Darwin arm64') echo mac-arm64 ;;
    *) fail "OpenShift has no programs for $(uname -sm)" 'Use Linux or macOS, on Intel or Arm' ;;
  esac
}

download() { curl -fsSL --retry 3 -o "$2" "$1" || fail "cannot fetch $1" 'Check the version and the mirror'; }

# fetch_tool RELEASE VERSION PIN ARCHIVE PROGRAM FOLDER: puts PROGRAM into FOLDER, unless it is there already.
fetch_tool() {
  local file
  [[ ! -x $6/$5 ]] || return 0
  file=$4-$(platform)-$2.tar.gz
  say "fetching $file"
  download "$1/sha256sum.txt" checksums
  [[ $(sha256 <checksums) == "$3" ]] || fail "$1/sha256sum.txt is not the pinned one" 'Check the mirror and the checksum'
  download "$1/$file" archive
  [[ $(sha256 <archive) == "$(awk -v file="$file" '$2 == file { print $1 }' checksums)" ]] ||
    fail "$file does not match the release's checksums" 'Try again, or use another mirror'
  tar -xzf archive "$5"
  mkdir -p "$6"
  mv "$5" "$6/$5.$$"
  mv "$6/$5.$$" "$6/$5"
  rm archive
}

# Prints the folder in which this release's programs are cached.
tools() { echo "${XDG_CACHE_HOME:-$HOME/.cache}/rackwright/openshift/$PIN-$(platform)"; }
# need_tool ARCHIVE PROGRAM: makes sure that PROGRAM is in the cache.
need_tool() { fetch_tool "$RELEASE" "$VERSION" "$PIN" "$1" "$2" "$(tools)"; }
