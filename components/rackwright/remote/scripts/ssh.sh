#!/bin/bash
# Gives the script of a ClusterStep its hosts. It runs in a private folder that goes with the step.
umask 077
mkdir handed
handover=${TMPDIR:-/tmp}/rackwright-$UID-$HANDOVER
[[ ! -O $handover || -L $handover ]] || cp "$handover"/* handed/ || true

# handed PATTERN: what the running program has handed over. Nothing may be concluded if there is nothing.
handed() { (cd handed && find . -name "$1" -exec cat {} +); }

# Whether the Pulumi command that runs this step is known to destroy the whole stack.
is_destroy() {
  local pid=$PPID command
  while read -r pid command < <(ps -ww -o ppid= -o args= -p "$pid" 2>/dev/null); do
    [[ ${command%% *} == pulumi || ${command%% *} == */pulumi ]] || continue
    [[ "$command " =~ \ (destroy|down|dn)\  && ! "$command " =~ \ (up\ |update\ |-t|--target|-x|--exclude) ]]
    return
  done
  return 1
}

# The first entry for a host counts. What a dropped step has stored may be out of date.
if $IS_STORED; then
  sections=("$(handed '*.config')" "$SSH_CONFIG") pins=("$(handed '*.known')" "$KNOWN_HOSTS")
else
  sections=("$SSH_CONFIG" "$(handed '*.config')") pins=("$KNOWN_HOSTS" "$(handed '*.known')")
fi
printf '%s\n' "${pins[@]}" | awk '!seen[$1]++' >known_hosts
COMMON=('Host *' 'BatchMode yes' 'ConnectTimeout 10' 'ServerAliveInterval 10' 'LogLevel INFO')
printf '%s\n' "${sections[@]}" "${COMMON[@]}" >ssh_config
for key in handed/*.key; do [[ ! -e $key ]] || echo "IdentityFile ./$key" >>ssh_config; done
# OpenSSH rejects a key without its last newline, which `pulumi config set` strips.
for ((key = 0; key < ${#KEYS[@]}; key++)); do printf '%s\n' "${KEYS[key]}" >"${KEY_FILES[key]}"; done

# Calls that follow one another closely share a login. It ends by itself.
SHARING=(-o ControlMaster=auto -o ControlPersist=2 -o ControlPath=./login-%C)

# try_on HOST FUNCTION ARGUMENT...: runs a function of this script there, as root. Everything
# travels on standard input, so that no argument shows in a process list.
try_on() {
  local host=$1 status=0 call
  shift
  grep -qxF "Host $host" ssh_config || { : >ssh_errors && return 255; }
  printf -v call '%q ' "$@"
  printf '{\n%s\nstrict\n%s\n} </dev/null\n' "$(declare -f)" "$call" |
    ssh -F ssh_config "${SHARING[@]}" "$host" "$AS_ROOT" 2>ssh_errors || status=$?
  cat ssh_errors >&2
  return $status
}

# on HOST FUNCTION ARGUMENT...: the same, but a busy sshd gets more tries, and a dead one is an error.
on() {
  local attempt status
  for attempt in 1 2 3 4; do
    try_on "$@" && return || status=$?
    ((status == 255)) || return $status
    ! key_is_wrong || break
    sleep $attempt
  done
  explain_silence "$1"
}

key_is_wrong() { grep -qE 'Host key verification failed|no matching host key' ssh_errors; }

# explain_silence HOST: fails with the reason that the last login did not work.
explain_silence() {
  local culprit
  if key_is_wrong; then
    culprit=$(sed -n 's/^Host key for \(.*\) has changed.*/\1/p' ssh_errors)
    fail "${culprit:-$1} presented a host key other than the pinned one" \
      'Check that its address leads to the right machine. If that was reinstalled, give its new host_key'
  elif grep -q 'Permission denied' ssh_errors; then
    fail "the login to $1 was refused" 'Check the login user, and the private key or the keys in the SSH agent'
  elif grep -q 'sudo:' ssh_errors; then
    fail "the login user of $1 cannot become root" 'Allow it sudo without a password, or log in as root'
  fi
  fail "$1 does not answer over SSH" 'Check that it is running, and that allow_from holds your address'
}

# await_login HOST SECONDS
await_login() {
  local deadline=$((SECONDS + $2)) pause=1
  until try_on "$1" true; do
    ((SECONDS < deadline)) || explain_silence "$1"
    # A current sshd locks out a source that fails too often.
    sleep $((pause < 8 ? 1 : 5))
    pause=$((pause + 1))
  done
}

# in_lanes COUNT FUNCTION ITEM...: calls it for each item, for COUNT at a time. A failure stops every lane.
in_lanes() {
  local count=$1 function=$2 lane index lanes=() status=0
  shift 2
  for ((lane = 0; lane < count && lane < $#; lane++)); do
    (
      mkdir "lane-$lane" && cp -R ssh_config known_hosts handed ${KEY_FILES[@]+"${KEY_FILES[@]}"} "lane-$lane" && cd "lane-$lane" || exit
      for ((index = lane + 1; index <= $#; index += count)); do
        [[ ! -e ../stopped ]] || exit 0
        "$function" "${!index}" &
        wait $! || { touch ../stopped && exit 1; }
      done
    ) &
    lanes+=($!)
  done
  for lane in ${lanes[@]+"${lanes[@]}"}; do wait "$lane" || status=1; done
  rm -rf lane-*
  ((status == 0)) || exit 1
}

# with_library TEXT FUNCTION ARGUMENT...: for `on`. It runs the function as a Step would, after that text.
with_library() (
  RW_WORK=$(mktemp -d)
  trap 'rm -rf "$RW_WORK"' EXIT
  cd "$RW_WORK" && touch secrets || exit
  eval "$1"
  "${@:2}" 4>&2 >&2
)

# remains TEXT: tells of something that a removal leaves. Pulumi's display of progress is gone when it ends.
remains() {
  say "$1"
  echo "$(date '+%F %R') $1" >>"$RW_PROJECT/rackwright-remains.txt" || true
}

# is_forced NAME [GUARD]: whether RACKWRIGHT_FORCE_REMOVE names it, or the force setting does for that guard.
is_forced() {
  local names=${RACKWRIGHT_FORCE_REMOVE:-}
  [[ " ${names//,/ } " == *" $1 "* ]] || { [[ ${2:-} ]] && grep -qxF "$1 $2" <<<"$(handed '*.force')"; }
}
