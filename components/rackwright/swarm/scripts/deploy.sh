#!/bin/bash
# Deploys a compose file, and waits until its services run.

# unpack FOLDER FILE...: each is its content in base64, and its path. Goes to where those paths start.
unpack() {
  local file path folder=$1
  # Deep enough that no ../ leads out.
  for file in "${@:2}"; do
    path=${file#* }
    while [[ $path == ../* ]]; do path=${path#../} folder+=/.d; done
  done
  mkdir -p "$folder" && cd "$folder" || return
  for file in "${@:2}"; do base64 -d <<<"${file%% *}" | install -D -m 600 /dev/stdin "./${file#* }"; done
}

# deploy STACK COMPOSE OVERRIDE FILE_COUNT FILE... VARIABLE...: the files exist only in memory, and only meanwhile.
deploy() {
  local folder status=0
  folder=$(mktemp -d -p /run)
  unpack "$folder" "${@:5:$4}"
  printf '%s\n' "$2" >.compose.yaml
  printf '%s\n' "$3" >.mtu.json
  # Docker 20 takes a file with no version for one of the first format.
  if [[ $(docker version -f '{{.Client.Version}}') == 20.* ]] && ! grep -q '^\W*version\W*:' < <(grep -v '^\s' .compose.yaml); then
    echo 'version: "3.9"' >>.compose.yaml
    jq '.version = "3.9"' <<<"$3" >.mtu.json
  fi
  (
    (($# < 5 + $4)) || export -- "${@:5+$4}"
    exec docker stack deploy --prune --with-registry-auth -c .compose.yaml ${3:+-c .mtu.json} "$1"
  ) >&2 || status=$?
  rm -rf "$folder"
  return $status
}

# Prints a line for each service: "failed" or "waiting" and why, or "running" and its tasks.
progress() {
  local filter="{\"label\": [\"com.docker.stack.namespace=$1\"]}"
  { get /services "$filter" && get /tasks "$filter"; } | jq -rs '.[1] as $all | .[0] | sort_by(.ID)[] |
    select(.Spec.Mode | .Replicated or .Global) | . as $service | .Spec.Name as $name |
    ($all | map(select(.ServiceID == $service.ID)) | sort_by(.CreatedAt)) as $tasks |
    ([$tasks[] | .Status.Err // empty | ": " + gsub("\n"; " ")] | last // "") as $why |
    ($tasks | map(select(.Spec.ContainerSpec == $service.Spec.TaskTemplate.ContainerSpec))) as $current |
    ($current | map(select(.DesiredState == "running" and .Status.State == "running" or
      (.Status.State == "complete" and (.Spec.RestartPolicy.Condition // "any") != "any"))) | unique_by(.Slot // .NodeID)) as $up |
    (.Spec.Mode.Replicated.Replicas // ($tasks | map(select(.DesiredState != "shutdown") | .NodeID) | unique | length)) as $wanted |
    (.UpdateStatus.State // "completed") as $update |
    if $update | test("paused|rollback") then "failed \($name) (update \($update | gsub("_"; " ")))\($why)"
    elif $update != "completed" or ($up | length) < $wanted then "waiting \($name) (\($up | length) of \($wanted))\($why)"
    else "running \($up | map(.ID) | join(" "))" end'
}

# await_stack STACK SECONDS: as Docker does, it takes the same tasks running for five seconds as a success.
await_stack() {
  local now last=none since=$SECONDS deadline=$((SECONDS + $2)) trouble=''
  while :; do
    now=$(progress "$1") || now='waiting the swarm does not answer'
    [[ $now == "$last" ]] || last=$now since=$SECONDS
    if grep -qE '^(failed|waiting)' <<<"$now"; then
      trouble=$(sed -En 's/^(failed|waiting) //p' <<<"$now")
    elif ((SECONDS - since >= 5)); then return; fi
    if grep -q ^failed <<<"$now" || ((SECONDS > deadline + 5)); then
      fail "these services do not stay up: ${trouble//$'\n'/, }" "Correct the compose file. docker stack ps --no-trunc $1 on a manager tells more"
    fi
    sleep 0.5
  done
}

need_helper
on "$HELPER" deploy "$STACK" "$COMPOSE" "$OVERRIDE" ${#FILES[@]} ${FILES[@]+"${FILES[@]}"} ${VARIABLES[@]+"${VARIABLES[@]}"} ||
  fail 'Docker refuses the compose file' 'Correct what the output below reports'
on "$HELPER" await_stack "$STACK" "$TIMEOUT"
