"""Services that run on hosts or beside them: backups, certificates, DNS, NFS and Salt."""
