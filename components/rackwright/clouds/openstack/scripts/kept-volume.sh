#!/bin/bash
# Tells of a data volume that Pulumi forgets, and does not delete.
[[ -z $NAME ]] || remains "The volume $NAME ($ID) stays in OpenStack. If its node comes back, it gets it again."
