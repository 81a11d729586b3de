#!/bin/bash
# The functions that every step's script can call, and run_step, which runs the scripts.
# This file also runs locally, so it must work with the bash 3.2 of macOS.

# fail CAUSE ADVICE: Exit with an error that states what went wrong and what to do about it.
# The step's error adds a full stop after each, so leave that out.
fail() {
  printf '\nrackwright-cause: %s\nrackwright-advice: %s\n' "${1//$'\n'/ }" "$2" >&2
  exit 1
}

# secret VALUE...: Mask these values in everything that the step prints.
# Each line of a value is masked separately. A script's values that are Pulumi secrets are masked already.
secret() { printf '%s\n' "$@" >>"$RW_WORK/secrets"; }

# result TEXT: Set the step's `stdout` output to this text.
# If it is called more than once, the last call counts.
result() { printf '%s\n' "$1" >"$RW_WORK/result"; }

# say TEXT: Show a line of progress in Pulumi's output at once, with secrets masked.
# Pulumi shows anything else that the script prints only if the step fails.
say() { printf '%s\n' "$1" | masked >&4; }

# within SECONDS COMMAND...: Repeat a command until it succeeds, and return 1 if the time runs out first.
# It pauses for up to half a second between attempts, and does not interrupt an attempt that hangs.
# From 15 seconds on, it shows the command's name and how long it has waited.
within() {
  local rw_start=$SECONDS deadline=$((SECONDS + $1)) rw_tenths=1 rw_next=$((SECONDS + 15))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    if ((SECONDS >= rw_next)); then
      # A script that runs outside a step has nowhere to show progress.
      say "waiting for $1, for $((SECONDS - rw_start))s so far" 2>/dev/null || true
      rw_next=$((SECONDS + 15 + (SECONDS - rw_start) / 4))
    fi
    sleep "0.$((rw_tenths < 5 ? rw_tenths++ : 5))"
  done
}

# Copy standard input to standard output, with each secret replaced by [secret]. A secret is recognised as it
# is, as a shell quotes it, and as JSON escapes it.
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

# Turn on bash's strict mode, and report the command that fails, for the step's error message.
strict() {
  set -Eeuo pipefail
  trap 'echo "rackwright-command: \"${BASH_COMMAND%%[[:cntrl:]]*}\" exited with $?" >&2' ERR
}

# Succeed if the step's output reports a full disk, or if its own folder has had no room for that report.
is_out_of_space() { grep -qs 'No space left on device' raw || ! { printf '%8192s' '' >probe; } 2>/dev/null; }

# A local step keeps no log and no record of files. On a host, host.sh overrides these functions.
keep_log() { :; }
forget_removed() { :; }

# Run a step's scripts, each in a subshell in a temporary folder, and then print the result or the error.
# The arguments are the subject, the step's name, whether the result is secret, and the text of each script.
# The scripts' output is collected in a file, so that it can be masked. Descriptor 4 stays open for `say`.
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
    forget_removed "$rw_step"
    if $rw_secret_result; then cat result; else masked <result; fi
    return
  fi
  # A script leaves this file if it has shown its error already.
  [[ ! -e rackwright-reported ]] || exit "$rw_status"
  cause=$(sed -n 's/^rackwright-cause: //p' log | tail -n 1)
  advice=$(sed -n 's/^rackwright-advice: //p' log | tail -n 1)
  if is_out_of_space; then
    cause="a disk is full${cause:+, and $cause}" advice='Free space on it. See df -h and df -i there'
  fi
  [[ $cause ]] || cause=$(sed -n -e '/^rackwright-command: "return /d' -e 's/^rackwright-command: //p' log | tail -n 1)
  {
    echo "Step $rw_step failed on $rw_subject: ${cause:-the script exited with $rw_status}."
    echo "What to do: ${advice:-Correct what the output below reports}. Then run pulumi up again."
    grep -av -e '^rackwright-' -e '^$' log | uniq | tail -n 30 | sed 's/^/  | /'
  } >&2
  exit "$rw_status"
}
