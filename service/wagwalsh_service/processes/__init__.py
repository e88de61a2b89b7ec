"""The processes of the service, and how one starts and stops another."""
