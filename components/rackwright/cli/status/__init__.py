"""`rackwright status`, which compares the nodes that a stack declares with what their hosts report."""
