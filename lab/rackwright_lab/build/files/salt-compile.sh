#!/bin/bash
# Compiles the Python files of the package that lies unpacked in /mnt, so that no host has to.
python3 -m compileall -qq -j0 --invalidation-mode unchecked-hash -s /mnt -p / /mnt/opt || true # some are templates
