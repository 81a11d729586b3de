"""The parts of a SaltMaster."""
