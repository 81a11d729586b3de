#!/bin/bash
# Introduces a minion and its master to each other over SSH. No private key leaves its machine.

minion_key() {
  local key=/etc/salt/pki/minion/minion
  umask 077
  mkdir -p ${key%/*}
  [[ -s $key.pem ]] || openssl genrsa -out $key.pem 3072
  openssl rsa -in $key.pem -pubout | tee $key.pub
}

# accept MINION KEY MACHINE ROLE...: on the master. Prints its fingerprint.
accept() {
  local minion=$1 keys=/etc/salt/pki/master records=/var/lib/rackwright/salt/minions
  printf '%s\n' "$2" | install -m 644 -o salt /dev/stdin "$keys/minions/$minion"
  rm -f $keys/minions_{pre,denied,rejected}/"$minion"
  shift 2
  printf '%s\n' "$@" >"$records/.$minion"
  mv "$records/.$minion" "$records/$minion"
  apply_roles >&2
  cat /var/lib/rackwright/salt/finger
}

# start_minion CONFIG ENROLMENT
start_minion() {
  local file=/etc/salt/minion.d/zz-rackwright.conf
  install -D /dev/stdin /var/lib/rackwright/salt-minion <<<"$2"
  systemctl enable salt-minion
  if [[ ! -e $file || $(<$file) != "$1" ]] || ! systemctl is-active -q salt-minion; then
    systemctl stop salt-minion
    install -D -m 600 /dev/stdin $file <<<"$1"
    # The fingerprint decides whom it trusts, and the key of an earlier master would overrule that.
    rm -f /etc/salt/pki/minion/minion_master.pub
    systemctl start salt-minion
  fi
}

key=$(on "$MINION" minion_key | sed -n '/^-----BEGIN/,/^-----END/p')
finger=$(on "$MASTER" accept "$MINION" "$key" "$MACHINE" ${ROLES[@]+"${ROLES[@]}"} | tail -n 1)
# With the master's id in its settings, a minion restarts for a restored master too. It would keep its dead connection.
on "$MINION" start_minion "${CONFIG}master_finger: '$finger' # $MASTER_ID" "$ENROLMENT"
if ! on "$MASTER" /usr/local/sbin/rackwright-salt-apply --ping "$MINION"; then
  on "$MINION" journalctl -u salt-minion -n 10 -o cat --no-pager
  exit 1
fi
