#!/bin/bash
# IPv4 ranges.

as_number() {
  local a b c d
  IFS=. read -r a b c d <<<"$1"
  echo $((a << 24 | b << 16 | c << 8 | d))
}

# lies_in ADDRESS RANGE...
lies_in() {
  local range
  [[ $1 != *:* ]] || return
  for range in "${@:2}"; do
    ((($(as_number "$1") ^ $(as_number "${range%/*}")) >> (32 - ${range#*/}))) || return 0
  done
  return 1
}
