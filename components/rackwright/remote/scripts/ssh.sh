#!/bin/bash
# Sets up SSH access to the hosts of a ClusterStep or an OnDeleteStep, and defines the functions that use it.
# It runs locally, in a private folder that is removed when the step ends. It starts by copying the handover
# folder, in which the running program leaves its current keys, addresses and settings.
umask 077
mkdir handed
handover=${TMPDIR:-/tmp}/rackwright-$UID-$HANDOVER
[[ ! -O $handover || -L $handover ]] || cp "$handover"/* handed/ || true

# Print the handed-over files whose names match the pattern $1. Empty output proves nothing, because there are
# no files when the program does not run, as in `pulumi destroy`.
handed() { (cd handed && find . -name "$1" -exec cat {} +); }

# is_destroy: Succeed if the Pulumi command that runs this step is known to destroy the whole stack.
# A destroy with `--target` or `--exclude` does not count.
is_destroy() {
  local pid=$PPID command
  while read -r pid command < <(ps -ww -o ppid= -o args= -p "$pid" 2>/dev/null); do
    [[ ${command%% *} == pulumi || ${command%% *} == */pulumi ]] || continue
    [[ "$command " =~ \ (destroy|down|dn)\  && ! "$command " =~ \ (up\ |update\ |-t|--target|-x|--exclude) ]]
    return
  done
  return 1
}

# The first entry for a host wins. A step that runs from the state may have stored outdated entries, so it
# prefers those that the running program has handed over.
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

# Calls in quick succession share one connection, which closes by itself after two idle seconds.
SHARING=(-o ControlMaster=auto -o ControlPersist=2 -o ControlPath=./login-%C)

# try_on HOST FUNCTION [ARGUMENT]...: Run a function or a command as root on a host, and return its status.
# It tries once, and returns 255 if the host is unknown or the login fails. The script's functions are sent
# along, but its variables are not, and `say`, `secret` and `result` do not work on the host. Everything
# travels on standard input, so the arguments do not show in the command line of ssh.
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

# on HOST FUNCTION [ARGUMENT]...: Run a function or a command as root on a host that must be reachable.
# It works like `try_on`, but tries up to four times if SSH fails, and then fails the step with the reason.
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

# Succeed if the last login failed because a host did not present its pinned key.
key_is_wrong() { grep -qE 'Host key verification failed|no matching host key' ssh_errors; }

# Fail the step with the reason that the last login to the host $1 did not work.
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

# await_login HOST SECONDS: Wait until a host accepts a login, and fail the step if the time runs out first.
await_login() {
  local deadline=$((SECONDS + $2)) pause=1
  until try_on "$1" true; do
    ((SECONDS < deadline)) || explain_silence "$1"
    # Slow down after a few attempts, because recent versions of sshd lock out a source that fails too often.
    sleep $((pause < 8 ? 1 : 5))
    pause=$((pause + 1))
  done
}

# in_lanes COUNT FUNCTION ITEM...: Call a function once for each item, with up to COUNT calls at a time.
# Each call runs locally in a subshell. If one fails, no more are started, and the step fails once the running
# calls have ended.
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

# with_library TEXT FUNCTION [ARGUMENT]...: Evaluate the shell code TEXT, and then run a function.
# Use it as `on HOST with_library ...`, to load code that must be evaluated on the host. As in a `Step`, the
# function runs in a temporary folder and can call `say`. All of its output goes to standard error.
with_library() (
  RW_WORK=$(mktemp -d)
  trap 'rm -rf "$RW_WORK"' EXIT
  cd "$RW_WORK" && touch secrets || exit
  eval "$1"
  "${@:2}" 4>&2 >&2
)

# remains TEXT: Report something that a deletion leaves behind.
# The text is shown as progress. Since that display is gone when Pulumi ends, it is also appended to
# `rackwright-remains.txt` in the project's folder.
remains() {
  say "$1"
  echo "$(date '+%F %R') $1" >>"$RW_PROJECT/rackwright-remains.txt" || true
}

# is_forced NAME [GUARD]: Succeed if the user has forced the removal of this node or other named thing.
# That is so if `RACKWRIGHT_FORCE_REMOVE` lists NAME, or if the control plane's `force` lists GUARD for it.
is_forced() {
  local names=${RACKWRIGHT_FORCE_REMOVE:-}
  [[ " ${names//,/ } " == *" $1 "* ]] || { [[ ${2:-} ]] && grep -qxF "$1 $2" <<<"$(handed '*.force')"; }
}
