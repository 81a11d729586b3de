#!/bin/bash
# Gives the master the minion's public key, and the minion the master's fingerprint, both over SSH. No private
# key leaves its machine.

# Runs on the minion. Generates its key if it has none, and prints the public key.
minion_key() {
  local key=/etc/salt/pki/minion/minion
  umask 077
  mkdir -p ${key%/*}
  [[ -s $key.pem ]] || openssl genrsa -out $key.pem 3072
  openssl rsa -in $key.pem -pubout | tee $key.pub
}

# accept MINION KEY MACHINE ROLE...: runs on the master. Accepts the minion's key, records its machine's id
# and its roles, and prints the master's fingerprint.
accept() {
  local minion=$1 keys=/etc/salt/pki/master records=/var/lib/rackwright/salt/minions
  rm -f "$keys/minions/$minion"
  printf '%s\n' "$2" | install -m 644 -o salt /dev/stdin "$keys/minions/$minion"
  rm -f $keys/minions_{pre,denied,rejected}/"$minion"
  shift 2
  printf '%s\n' "$@" >"$records/.$minion"
  mv "$records/.$minion" "$records/$minion"
  apply_roles >&2
  cat /var/lib/rackwright/salt/finger
}

# start_minion CONFIG ENROLMENT: runs on the minion. Restarts it if its config has changed or it is not
# running. ENROLMENT is stored for leave.sh, which stops only the minion of that enrolment.
start_minion() {
  local file=/etc/salt/minion.d/zz-rackwright.conf
  rm -f /var/lib/rackwright/salt-minion
  install -D /dev/stdin /var/lib/rackwright/salt-minion <<<"$2"
  systemctl enable salt-minion
  if [[ ! -e $file || $(<$file) != "$1" ]] || ! systemctl is-active -q salt-minion; then
    systemctl stop salt-minion
    rm -f $file
    install -D -m 600 /dev/stdin $file <<<"$1"
    # The fingerprint decides which master is trusted, and the cached key of an earlier master would override
    # it.
    rm -f /etc/salt/pki/minion/minion_master.pub
    systemctl start salt-minion
  fi
}

key=$(on "$MINION" minion_key | sed -n '/^-----BEGIN/,/^-----END/p')
finger=$(on "$MASTER" accept "$MINION" "$key" "$MACHINE" ${ROLES[@]+"${ROLES[@]}"} | tail -n 1)
# The id of the master's machine is in the config, so that the minion also restarts for a master that was
# restored with the same key. Otherwise it would keep its dead connection.
on "$MINION" start_minion "${CONFIG}master_finger: '$finger' # $MASTER_ID" "$ENROLMENT"
if ! on "$MASTER" /usr/local/sbin/rackwright-salt-apply --ping "$MINION"; then
  on "$MINION" journalctl -u salt-minion -n 10 -o cat --no-pager
  exit 1
fi
