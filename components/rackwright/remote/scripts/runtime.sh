#!/bin/bash
# What every script can call, and the frame that runs it. Works with the bash 3.2 of macOS.

# fail CAUSE ADVICE
fail() {
  printf '\nrackwright-cause: %s\nrackwright-advice: %s\n' "${1//$'\n'/ }" "$2" >&2
  exit 1
}

# secret VALUE...: masks these, line by line, in all that the step prints.
secret() { printf '%s\n' "$@" >>"$RW_WORK/secrets"; }

# result TEXT: sets the step's stdout.
result() { printf '%s\n' "$1" >"$RW_WORK/result"; }

# say TEXT: shows progress.
say() { printf '%s\n' "$1" | masked >&4; }

# within SECONDS COMMAND...: repeats the command until it succeeds, or fails at the deadline.
within() {
  local deadline=$((SECONDS + $1)) rw_tenths=1
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep "0.$((rw_tenths < 5 ? rw_tenths++ : 5))"
  done
}

# Hides each secret as it is, as a shell quotes it, and as JSON does.
masked() {
  awk 'FILENAME != "-" {
      gsub(/^[ \t]+|[ \t\r]+$/, ""); shell = json = ""
      for (i = 1; i <= length($0); i++) {
        c = substr($0, i, 1)
        shell = shell (c == "\047" ? c "\\" c c : c); json = json (c == "\"" || c == "\\" ? "\\" c : c)
      }
      if ($0 != "") hide[n++] = $0
      if (shell != $0) hide[n++] = shell
      if (json != $0) hide[n++] = json
      next
    }
    {
      rest = $0; out = ""
      while (1) {
        at = 0
        for (i = 0; i < n; i++) {
          p = index(rest, hide[i])
          if (p && (!at || p < at || (p == at && length(hide[i]) > size))) { at = p; size = length(hide[i]) }
        }
        if (!at) break
        out = out substr(rest, 1, at - 1) "[secret]"; rest = substr(rest, at + size)
      }
      print out rest
    }' "$RW_WORK/secrets" -
}

strict() {
  set -Eeuo pipefail
  trap 'echo "rackwright-command: \"${BASH_COMMAND%%[[:cntrl:]]*}\" exited with $?" >&2' ERR
}

keep_log() { :; }

# run_step SUBJECT STEP SECRET_RESULT SCRIPT...
run_step() {
  local rw_subject=$1 rw_step=$2 rw_secret_result=$3 rw_script rw_status=0 cause advice
  shift 3
  export PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin
  export RW_PROJECT=$PWD
  RW_WORK=$(mktemp -d) || exit
  trap 'rm -rf "$RW_WORK"' EXIT
  cd "$RW_WORK" && touch secrets result raw || exit
  for rw_script; do
    (
      strict
      set --
      eval "$rw_script"
    ) 4>&2 >>raw 2>&1
    rw_status=$?
    ((rw_status == 0)) || break
  done
  masked <raw >log
  keep_log "$rw_step" log
  if ((rw_status == 0)); then
    if $rw_secret_result; then cat result; else masked <result; fi
    return
  fi
  cause=$(sed -n 's/^rackwright-cause: //p' log | tail -n 1)
  [[ $cause ]] || cause=$(sed -n 's/^rackwright-command: //p' log | tail -n 1)
  advice=$(sed -n 's/^rackwright-advice: //p' log | tail -n 1)
  {
    echo "Step $rw_step failed on $rw_subject: ${cause:-the script exited with $rw_status}."
    echo "What to do: ${advice:-Correct what the output below reports}. Then run pulumi up again."
    grep -av -e '^rackwright-' -e '^$' log | uniq | tail -n 30 | sed 's/^/  | /'
  } >&2
  exit "$rw_status"
}
