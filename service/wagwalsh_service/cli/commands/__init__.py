"""The commands that call a server, a module for each or for each group."""
