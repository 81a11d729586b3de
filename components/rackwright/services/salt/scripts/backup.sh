#!/bin/bash
# The backup functions of a Salt master. They save its own keys, and the minion keys that it has accepted.

collect() {
  cp -a /etc/salt/pki/master "$1/"
  cksum <"$1/master/master.pub" | cut -d ' ' -f 1
}

is_empty() { [[ ! -e /etc/salt/pki/master/master.pem ]]; }

put_back() {
  (umask 022 && mkdir -p /etc/salt/pki)
  cp -a "$1/master" /etc/salt/pki/
}
