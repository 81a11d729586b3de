#!/bin/bash
# Makes the key that signs the lab's apt repositories, and saves both of its halves in /mnt.
set -euo pipefail
GNUPGHOME=$(mktemp -d)
export GNUPGHOME
gpg --batch --passphrase '' --quick-generate-key 'Rackwright lab' rsa2048 sign never
gpg --armor --export >/mnt/public.asc
gpg --armor --export-secret-keys >/mnt/secret.asc
rm -rf "$GNUPGHOME"
