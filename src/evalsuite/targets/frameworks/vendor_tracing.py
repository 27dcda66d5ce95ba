"""OpenAI's Agents SDK sends a trace of every run to its vendor, unless it is told not to."""

import os
import sys

from evalsuite.state.context import current

_SWITCH = "OPENAI_AGENTS_DISABLE_TRACING"


def keep_traces_here() -> None:
    """For once the user's code is imported. Its own processors stay, and so does an export that it has asked for."""
    if _SWITCH in os.environ:
        return
    tracing = sys.modules.get("agents.tracing")
    if tracing is None or not hasattr(provider := tracing.get_trace_provider(), "remove_processor"):
        # The agent may import the SDK only when it is asked, and the SDK then reads this.
        os.environ[_SWITCH] = "1"
        current().cleanups.callback(os.environ.pop, _SWITCH, None)
        return
    has_own_key = vars(tracing.processors.default_exporter()).get("_api_key") is not None
    if not (has_own_key or getattr(provider, "_manual_disabled", None) is False):
        provider.remove_processor(tracing.processors.default_processor())
