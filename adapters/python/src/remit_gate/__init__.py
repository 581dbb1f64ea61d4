"""Asks the Remit daemon before each tool call. Whatever goes wrong, the tool does not run.

The adapters are `remit_gate.langchain`, `remit_gate.llama_index` and `remit_gate.openai_agents`.
"""

from ._agent import Agent, Session
from ._daemon import Daemon
from ._errors import Denied, NoEffect, RemitError
from ._guard import guard
from ._held import Held

__all__ = ["Agent", "Daemon", "Denied", "Held", "NoEffect", "RemitError", "Session", "guard"]
