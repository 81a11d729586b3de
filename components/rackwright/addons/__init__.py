"""Components that run on an existing cluster. Users import them from the distribution's own module."""
