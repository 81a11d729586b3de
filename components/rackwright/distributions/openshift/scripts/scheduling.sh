#!/bin/bash
# Sets whether workloads may run on the control nodes. With fewer than two workers, the routers need them.
need_helper
within 120 kube patch schedulers.config.openshift.io cluster --type merge -p "{\"spec\": {\"mastersSchedulable\": $IS_SCHEDULABLE}}"
