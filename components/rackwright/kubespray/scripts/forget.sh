#!/bin/bash
# Removes from AWX what the runs have made there. It keeps the address that it has stored, since a new one is another AWX.
printf '%s' "$OWN_JOB" >job.json
is_forced awx || helper forget
