"""Programs for the machines, each of which runs in the folder that Ignition has filled."""
