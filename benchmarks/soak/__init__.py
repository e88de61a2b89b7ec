"""Kills the service at random while it is in use, and checks that nothing acknowledged is lost."""
