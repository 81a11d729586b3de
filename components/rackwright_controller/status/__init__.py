"""The logic of `rackwright status`: probing each node, diagnosing it, and advising the operator."""
