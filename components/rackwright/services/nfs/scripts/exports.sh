#!/bin/bash
# Functions that write Ganesha's config on the bastion. /etc/rackwright/nfs/clients has a file for each node,
# which holds the node's address.

lock_exports() { exec 9>/run/rackwright-nfs.lock && flock -w 600 9; }

write_exports() {
  local home=/etc/rackwright/nfs folder clients flusher=
  # Stop if the path or the clients cannot be read, since an empty list would shut every node out.
  folder=$(cat $home/path) || return
  clients=$(find $home/clients -type f -exec cat {} + | sort -u | paste -sd ,) || return
  # Ganesha 6 stops if it lacks CAP_SYS_RESOURCE, as in a container, unless it has this key. Ganesha 4 lacks it.
  ! grep -qs allow_set_io_flusher_fail /usr/bin/ganesha.nfsd || flusher=' Allow_Set_Io_Flusher_Fail = true;'
  echo "NFS_CORE_PARAM { Protocols = 4; Enable_NLM = false; Enable_RQUOTA = false; Enable_UDP = false;$flusher }
NFSV4 { Only_Numeric_Owners = true; }
EXPORT {
  Export_Id = 1; Path = \"$folder\"; Pseudo = \"$folder\"; Protocols = 4; SecType = sys;
  Access_Type = None; Squash = No_Root_Squash;
  FSAL { Name = VFS; }
  ${clients:+"CLIENT { Clients = $clients; Access_Type = RW; }"}
}" >$home/ganesha.conf.new && mv $home/ganesha.conf{.new,}
}

reload_exports() { write_exports && systemctl reload-or-restart rackwright-nfs; }
