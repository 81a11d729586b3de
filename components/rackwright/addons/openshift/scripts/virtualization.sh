#!/bin/bash
# Installs OpenShift Virtualization.
need_helper
subscribe "${SUBSCRIPTION[@]}"
apply_manifest "$MANIFEST" 300
say 'waiting for the virtualization stack'
object=hyperconvergeds/kubevirt-hyperconverged
within "$TIMEOUT" shows openshift-cnv $object '{.status.conditions[?(@.type=="Available")].status}' True || give_up openshift-cnv $object
