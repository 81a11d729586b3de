#!/bin/bash
# The nodes of a swarm that ends leave it as they are given back.
$ENDS || remains "The adopted swarm $SWARM runs on, with its networks and volumes."
