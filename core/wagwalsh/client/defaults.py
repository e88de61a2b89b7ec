"""What the command's help and signatures need of the client, before httpx is loaded."""

DEFAULT_URL = "http://127.0.0.1:8000"
# Reading the largest upload takes minutes, and the reply waits for it.
TIMEOUT_SECONDS = 3600
# Pauses double from half a second, so these outlast a restart of about half a minute.
RETRIES = 6
