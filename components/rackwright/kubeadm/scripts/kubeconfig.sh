#!/bin/bash
# Returns the administrator's kubeconfig.
admin_conf() { kube config view --raw -o json | tr -d ' \n' && echo; }

need_helper
config=$(on "$HELPER" admin_conf | tail -n 1)
result "$config"
