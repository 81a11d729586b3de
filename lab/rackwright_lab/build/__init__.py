"""Everything that the lab downloads or compiles. Each artifact is cached separately."""
