"""A typed Python client for the service. Importing it loads neither NumPy nor Numba."""

from texseg_service.client.client import Client
from texseg_service.client.connection import ServiceError, UnreachableError

__all__ = ["Client", "ServiceError", "UnreachableError"]
