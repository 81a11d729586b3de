"""The software that turns machines into a cluster. `base` has the interface that all of them implement."""
