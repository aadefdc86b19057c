"""One HTML page that a shop owner can read, and pass around."""
