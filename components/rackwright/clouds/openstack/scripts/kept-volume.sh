#!/bin/bash
# Reports a data volume that is removed from the stack, but stays in OpenStack.
[[ -z $NAME ]] || remains "The volume $NAME ($ID) stays in OpenStack. If its node comes back, it gets it again."
