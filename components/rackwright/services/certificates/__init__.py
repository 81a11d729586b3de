"""The parts of `CertBot`: its settings, its scripts and the private CA."""
