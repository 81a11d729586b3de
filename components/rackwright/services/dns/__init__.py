"""DNS backends, record sets, and the steps that keep them."""
