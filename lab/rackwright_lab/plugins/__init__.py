"""Stand-ins for the Pulumi plugins that are not installed and cannot be built."""
