"""`rackwright review` and `rackwright diagram`: a preview, for people."""
