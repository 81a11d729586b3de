"""The long-running side of the lab: its first process, and the services that hosts use."""
