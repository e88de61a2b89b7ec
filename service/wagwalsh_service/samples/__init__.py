"""Small tables to try the service on."""
