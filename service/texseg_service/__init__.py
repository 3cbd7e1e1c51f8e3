"""The HTTP API, the studio, the Python client and the command line."""
