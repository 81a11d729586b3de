#!/bin/bash
# Writes the containers' hosts file. It is written in place, because containers that have it mounted would not
# see a new file.
mkdir -p "${FILE%/*}"
printf '%s\n' "$TEXT" >"$FILE"
