"""Everything that the lab downloads or compiles, each piece cached on its own."""
