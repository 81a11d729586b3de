#!/bin/bash
# Turns off Flatcar's reboot manager. Updates are still downloaded, and take effect at the next boot.
systemctl mask --now locksmithd.service
