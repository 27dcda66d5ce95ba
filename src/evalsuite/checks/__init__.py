"""The built-in checks, and the one place where any check's result is settled."""

from evalsuite.checks import (
    classification,
    json_shape,
    judged,
    language,
    mentions,
    never,
    numbers,
    overlap,
    privacy,
    retrieval,
    review,
    state,
    text,
    tool_rule,
    tools,
    values,
)

MODULES = (
    mentions,
    text,
    language,
    privacy,
    tools,
    tool_rule,
    state,
    values,
    json_shape,
    numbers,
    overlap,
    retrieval,
    judged,
    review,
    never,
    classification,
)
