#!/bin/bash
# Wraps kubectl, because Kubespray installs it in a folder that may not be in sudo's PATH.
kubectl() { PATH=$PATH:/opt/bin:/usr/local/bin command kubectl "$@"; }
