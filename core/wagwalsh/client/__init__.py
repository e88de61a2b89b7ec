"""The client of a server. Its JSON layers import no NumPy, so that the command starts quickly."""
