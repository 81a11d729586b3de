#!/bin/bash
# Points this host's dynamic records at its addresses: at once, at each boot and on a schedule.
folder=/var/lib/rackwright/$UNIT
check_schedule "$SCHEDULE"
install_dns_client "$folder"
"$folder/dns" update
add_timer "$UNIT" 'Dynamic DNS' "$folder/dns update" "OnCalendar=$SCHEDULE"$'\n'OnBootSec=30
