#!/bin/bash
# download.sh SOURCE ARGUMENT...: runs apt-get in /mnt, with one line of sources.list as its only source. apt
# keeps its lists and packages there too, so that the system in which it runs stays as it is.
set -euo pipefail
mkdir -p /mnt/apt/lists/partial /mnt/partial
cd /mnt
echo "$1" >apt/sources.list
options=(
  -o Dir::Etc::SourceList=/mnt/apt/sources.list -o Dir::State::Lists=/mnt/apt/lists -o Dir::Cache=/mnt/apt
  -o Dir::Cache::Archives=/mnt -o Debug::NoLocking=true -o APT::Sandbox::User=root
  # The index of Debian's testing expires after a week, and a mirror may be older. Its signature is still checked.
  -o Acquire::Check-Valid-Until=false
)
apt-get "${options[@]}" update --error-on=any
apt-get "${options[@]}" "${@:2}"
rm -r apt partial
