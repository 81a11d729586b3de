#!/bin/bash
# Records the paths of `shared_files` on a control node, where joins and backups look for them.
if ((${#PATHS[@]})); then put /etc/rackwright/shared-files "$(printf '%s\n' "${PATHS[@]}")"; else drop /etc/rackwright/shared-files; fi
