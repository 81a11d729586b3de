"""The programs that imitate OpenShift on its nodes. Each runs in the folder that Ignition has filled."""
