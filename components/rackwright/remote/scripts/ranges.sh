#!/bin/bash
# Functions for IPv4 addresses and CIDRs.

# as_number ADDRESS: Print an IPv4 address as an integer.
as_number() {
  local a b c d
  IFS=. read -r a b c d <<<"$1"
  echo $((a << 24 | b << 16 | c << 8 | d))
}

# lies_in ADDRESS CIDR...: Succeed if the address is in one of the CIDRs. An IPv6 address never is.
lies_in() {
  local range
  [[ $1 != *:* ]] || return
  for range in "${@:2}"; do
    ((($(as_number "$1") ^ $(as_number "${range%/*}")) >> (32 - ${range#*/}))) || return 0
  done
  return 1
}
