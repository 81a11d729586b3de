#!/bin/bash
# Adds a timer that runs PROGRAM, which is mirror.sh, every hour.
unit=netboot-debian
put "/usr/local/sbin/rackwright-$unit" "#!/bin/bash
set -euo pipefail
cd /var/lib/rackwright/$unit
trap 'rm -f linux initrd.gz' EXIT
fail() { echo \"\$1. \$2.\" >&2 && exit 1; }
$(declare -f proxied)
$(declare -p IMAGES PLACE)
$PROGRAM" 755
mkdir -p "/var/lib/rackwright/$unit"
add_timer $unit "Keeps the copy of Debian's installer current" "/usr/local/sbin/rackwright-$unit" OnCalendar=hourly
