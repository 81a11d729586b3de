"""The kinds of endpoint. An endpoint is the stable address in front of a cluster's API."""
