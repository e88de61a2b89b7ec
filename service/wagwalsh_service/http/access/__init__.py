"""Who may call the service, from where, and with how large a body."""
