"""The parts of a CertBot."""
