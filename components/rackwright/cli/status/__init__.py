"""`rackwright status`: what a stack declares, beside what its hosts say."""
