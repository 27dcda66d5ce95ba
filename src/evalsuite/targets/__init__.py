"""The built-in targets: each takes a question to an agent and brings back a transcript."""

from evalsuite.targets import command, echo, http, model, promptfoo_provider, python, recorded
from evalsuite.targets.platforms import a2a, ag_ui, coze, dify, fastgpt, ragflow, vercel

MODULES = (
    recorded,
    python,
    command,
    http,
    model,
    dify,
    coze,
    fastgpt,
    ragflow,
    a2a,
    ag_ui,
    vercel,
    echo,
    promptfoo_provider,
)
