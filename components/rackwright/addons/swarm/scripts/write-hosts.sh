#!/bin/bash
# In place, since containers that have it mounted would not see a new file.
mkdir -p "${FILE%/*}"
printf '%s\n' "$TEXT" >"$FILE"
