"""The parts of NfsStorage."""
