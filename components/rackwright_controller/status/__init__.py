"""`rackwright status`: what each node says of itself, and what to advise the operator."""
