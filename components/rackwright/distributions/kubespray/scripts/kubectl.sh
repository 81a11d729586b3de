#!/bin/bash
# Kubespray puts its programs where sudo may not look.
kubectl() { PATH=$PATH:/opt/bin:/usr/local/bin command kubectl "$@"; }
