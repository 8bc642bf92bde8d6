"""Creates and drives sandboxes through a running exeat gateway."""

from exeat.client import Client
from exeat.sandbox import Sandbox
from exeat.transport import ExeatError
from exeat.types import Approval, Exit, Grant, LogFilter, Output, Record, Result, Rule, Secret

__all__ = [
    "Approval",
    "Client",
    "ExeatError",
    "Exit",
    "Grant",
    "LogFilter",
    "Output",
    "Record",
    "Result",
    "Rule",
    "Sandbox",
    "Secret",
]
