#!/bin/bash
# The renewal program on the host. Usage: PROGRAM [--force-renewal] [CERTIFICATE...]
# It gets each certificate that is missing or due for renewal, and delivers each that has changed. A
# certificate's settings are in $FOLDER/certificates/NAME. A file $FOLDER/undelivered/NAME marks a delivery
# that has not been completed, so that the next run tries it again.
set -uo pipefail
umask 077

fail() {
  printf 'rackwright-cause: %s\nrackwright-advice: %s\n' "${1//$'\n'/ }" "$2" >&2
  exit 1
}

issue() {
  local hook="2>>$FOLDER/hook-errors" account=(--register-unsafely-without-email)
  [[ -z $EMAIL ]] || account=(--email "$EMAIL" --no-eff-email)
  # Remove the challenge records that an interrupted run has left in DNS.
  "$FOLDER/dns" withdraw || true
  : >"$FOLDER/hook-errors"
  proxied certbot certonly --non-interactive --agree-tos "${account[@]}" --server "$DIRECTORY" "$when" \
    --config-dir "${LIVE%/live/*}" --work-dir "$FOLDER/work" --logs-dir "/var/log/rackwright/${FOLDER##*/}" \
    --max-log-backups 100 --cert-name "$NAME" --key-type "$KEY_TYPE" "${DOMAINS[@]/#/--domain=}" \
    --manual --preferred-challenges dns --manual-auth-hook "$FOLDER/dns publish $hook" \
    --manual-cleanup-hook "$FOLDER/dns withdraw $hook" 2>&1 | tee "$FOLDER/output" && return
  # certbot goes on after a hook has failed and reports only the consequences, so the hook's error comes
  # first.
  cat "$FOLDER/hook-errors" >&2
  ! grep -q '^rackwright-cause: ' "$FOLDER/hook-errors" || exit 1
  fail "certbot got no certificate for ${DOMAINS[*]}: $(explanation <"$FOLDER/output")" \
    'Check the directory, and that the zone is delegated to the name servers that hold it'
}

explanation() { grep -m 1 -E '^ *Detail: |urn:ietf:|Error|^Unable ' || echo 'see below'; }

# place FILE TARGET MODE GROUP: replaces TARGET atomically if it differs, and marks the delivery as pending.
place() {
  [[ -e $2 && $(<"$1") == "$(<"$2")" ]] && return
  touch "$FOLDER/undelivered/$NAME"
  install -m "$3" -g "$4" "$1" "$2.new"
  mv "$2.new" "$2"
}

deliver_here() {
  local file unit target=/etc/ssl/rackwright/$NAME
  install -d -m 755 /etc/ssl/rackwright "$target"
  for file in {cert,chain,fullchain}.pem; do place "$LIVE/$file" "$target/$file" 644 root; done
  place "$LIVE/privkey.pem" "$target/privkey.pem" 600 root
  [[ -e $FOLDER/undelivered/$NAME ]] || return 0
  for unit in "${RELOAD[@]}"; do
    ! systemctl is-active -q "$unit" || systemctl reload-or-restart "$unit" ||
      fail "$unit does not reload" "See journalctl -u $unit"
  done
}

deliver_to_minion() {
  local file target=/etc/salt/file_tree_pillar/hosts/$NAME
  install -d -m 750 -g salt "$target"
  for file in {cert,chain,privkey}.pem; do place "$LIVE/$file" "$target/$file" 640 salt; done
  echo "${RELOAD[*]}" >"$FOLDER/units"
  place "$FOLDER/units" "$target/ssl_reload" 640 salt
  [[ ! -e $FOLDER/undelivered/$NAME ]] || /usr/local/sbin/rackwright-salt-apply --state ssl "$NAME"
}

# Fails if a file of the new certificate is missing or empty, so that a service keeps the one that it has.
check_whole() {
  local file
  for file in {cert,chain,fullchain,privkey}.pem; do
    [[ -s $LIVE/$file ]] || fail "$LIVE/$file is missing or empty, so nothing is delivered" \
      "Check its disk, and run $0 --force-renewal $NAME"
  done
}

when=--keep-until-expiring status=0
if [[ ${1:-} == --force-renewal ]]; then when=$1 && shift; fi
exec 9>"$FOLDER/lock"
flock 9
shopt -s nullglob
cd "$FOLDER/certificates" || exit
(($#)) || set -- *
for NAME; do
  (
    set -e
    [[ -f $NAME ]] || fail "there is no certificate $NAME" "Name one of: $(echo *)"
    # shellcheck source=/dev/null
    . "./$NAME"
    # Go on if issuing fails, so that a pending delivery is made even while the CA is down.
    set +e
    [[ $DIRECTORY == private ]] || (issue)
    issued=$?
    set -e
    if [[ -e $LIVE/cert.pem ]]; then
      check_whole
      if $TO_MINION; then deliver_to_minion; else deliver_here; fi
      rm -f "$FOLDER/undelivered/$NAME"
    fi
    exit $issued
  )
  status=$((status | $?))
done
exit $status
