"""What Rackwright stores in the Pulumi state, and how a run reads what the previous run stored."""
