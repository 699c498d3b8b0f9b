"""Serves Python functions as a workflow's HTTP tools. Needs the extra `tools`."""

from .app import Tools
from .function import Failed, IdempotencyKey, Refused
from .ledger import Entry, Ledger, SqliteLedger

__all__ = ["Entry", "Failed", "IdempotencyKey", "Ledger", "Refused", "SqliteLedger", "Tools"]
