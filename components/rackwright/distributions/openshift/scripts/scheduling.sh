#!/bin/bash
# With fewer than two workers, the routers need the control nodes.
need_helper
within 120 kube patch schedulers.config.openshift.io cluster --type merge -p "{\"spec\": {\"mastersSchedulable\": $IS_SCHEDULABLE}}"
