#!/bin/bash
# Runs etcdctl through Kubespray's wrapper, which knows the certificates. Its folder may not be in sudo's PATH.
run_etcdctl() { PATH=$PATH:/opt/bin:/usr/local/bin etcdctl.sh "$@"; }
