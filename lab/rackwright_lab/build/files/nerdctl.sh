#!/bin/sh
# Stands in for nerdctl, which Kubespray always installs and asks for its shell completion.
[ "$1" = completion ] && exit
echo 'The lab has no nerdctl. Use crictl or ctr.' >&2
exit 1
