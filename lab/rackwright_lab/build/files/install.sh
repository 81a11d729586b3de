#!/bin/bash
# Installs the packages in /mnt.
dpkg --install /mnt/*.deb
