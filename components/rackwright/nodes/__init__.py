"""What every component with machines shares: node groups, SSH routes and rolling replacement."""
