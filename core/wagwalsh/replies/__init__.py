"""The shapes of a server's replies, which the service fills in and the client reads."""
