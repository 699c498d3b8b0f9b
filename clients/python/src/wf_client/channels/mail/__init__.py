"""Email, by IMAP and SMTP."""

from .channel import Mail
from .mailbox import Mailbox
from .servers import Server

__all__ = ["Mail", "Mailbox", "Server"]
