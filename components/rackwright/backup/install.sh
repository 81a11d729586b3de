#!/bin/bash
# Installs a host's backup program, which is the functions above with their settings, and its timer.
check_schedule "$SCHEDULE"
command -v restic >/dev/null || install_packages restic
FOLDER=/var/lib/rackwright/$UNIT program=/usr/local/sbin/rackwright-$UNIT
install -d -m 700 "$FOLDER"

export RESTIC_REPOSITORY=$REPOSITORY
if [[ $HOST_KEY ]]; then
  command -v ssh >/dev/null || install_packages openssh-client
  put "$FOLDER/key" "${KEY%$'\n'}" 600
  put "$FOLDER/known_hosts" "store $HOST_KEY"
  put "$FOLDER/ssh_config" "$(printf '%s\n' "$SSH_CONFIG_TEXT" 'HostKeyAlias store' 'StrictHostKeyChecking yes' 'BatchMode yes' \
    'ConnectTimeout 20' 'ServerAliveInterval 20' 'IdentitiesOnly yes' "IdentityFile $FOLDER/key" "UserKnownHostsFile $FOLDER/known_hosts")"
  KEY=
fi

# A changed password becomes the store's. Of several hosts, the first to come changes it.
if [[ -x $program && $(<"$FOLDER/repository") == "$REPOSITORY" && $(<"$FOLDER/password") != "$PASSWORD" ]]; then
  mv "$FOLDER/password" "$FOLDER/earlier-password"
fi
put "$FOLDER/repository" "$REPOSITORY" 600
put "$FOLDER/password" "$PASSWORD" 600
put "$program" "#!/bin/bash
$(declare -p FOLDER KEEP SOURCE RESTIC_REPOSITORY)
export RESTIC_PASSWORD_FILE=\${RESTIC_PASSWORD_FILE:-$FOLDER/password}
$(printf 'export AWS_ACCESS_KEY_ID=%q AWS_SECRET_ACCESS_KEY=%q AWS_DEFAULT_REGION=%q' "$KEY_ID" "$KEY" "$REGION")
$(declare -f)
backup_main \"\$@\"" 700

takes_password() {
  "$program" cat config >/dev/null || ! RESTIC_PASSWORD_FILE=$FOLDER/earlier-password "$program" cat config >/dev/null ||
    RESTIC_PASSWORD_FILE=$FOLDER/earlier-password "$program" key passwd --new-password-file "$FOLDER/password"
}
if [[ -e $FOLDER/earlier-password ]]; then
  within 60 takes_password || fail 'the store does not take the new password' 'Correct what the output below reports'
  ! "$program" cat config >/dev/null || rm "$FOLDER/earlier-password"
fi

"$program" recover
add_timer "$UNIT" Backup "$program scheduled" "OnCalendar=$SCHEDULE"$'\nAccuracySec=1s'
