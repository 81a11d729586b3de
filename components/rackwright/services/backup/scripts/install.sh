#!/bin/bash
# Installs a host's backup program and its timer. The program consists of the backup settings and of all
# functions that the scripts before this one have defined.
check_schedule "$SCHEDULE"
FOLDER=/var/lib/rackwright/$UNIT program=/usr/local/sbin/rackwright-$UNIT
install -d -m 700 "$FOLDER"

# Earlier passwords are kept until a snapshot has been taken with the new one. See retire_passwords.
if [[ -x $program && $(<"$FOLDER/repository") == "$REPOSITORY" && $(<"$FOLDER/password") != "$PASSWORD" ]]; then
  cp "$FOLDER/password" "$(mktemp "$FOLDER/earlier-password.XXXXXX")"
fi
write_store_files
export RESTIC_REPOSITORY=$REPOSITORY
put "$program" "#!/bin/bash
$(declare -p FOLDER KEEP SOURCE RESTIC_REPOSITORY)
export RESTIC_PASSWORD_FILE=\${RESTIC_PASSWORD_FILE:-$FOLDER/password}
$(printf 'export AWS_ACCESS_KEY_ID=%q AWS_SECRET_ACCESS_KEY=%q AWS_DEFAULT_REGION=%q' "$KEY_ID" "$KEY" "$REGION")
$(declare -f)
backup_main \"\$@\"" 700

# Adds a changed password to the repository's keys. With several hosts, the first to get here adds it.
add_password() {
  local earlier
  ! "$program" cat config >/dev/null || return 0
  for earlier in "$FOLDER"/earlier-password*; do
    RESTIC_PASSWORD_FILE=$earlier "$program" cat config >/dev/null || continue
    RESTIC_PASSWORD_FILE=$earlier "$program" key add --new-password-file "$FOLDER/password"
    return
  done
}
# During a restore, a password that does not open the repository is a mistake, so it is not added.
if ! $IS_RESTORING && compgen -G "$FOLDER/earlier-password*" >/dev/null; then
  within 60 add_password || fail 'the store does not take the new password' 'Correct what the output below reports'
fi

"$program" recover
add_timer "$UNIT" Backup "$program scheduled" "OnCalendar=$SCHEDULE"$'\nAccuracySec=1s'
