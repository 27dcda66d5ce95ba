"""promptfoo's providers as targets and models. A key is replaced by the name of its variable."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from evalsuite.config.environment import PLAIN_HEADERS, SECRET_NAME
from evalsuite.i18n import say
from evalsuite.importers.moved import CannotMove, Json, as_plain_text
from evalsuite.importers.promptfoo.config import Files, is_code, listed
from evalsuite.importers.promptfoo.nunjucks import each_text

_COMPATIBLE = {
    "ai21": ("https://api.ai21.com/studio/v1", "AI21_API_KEY"),
    "aimlapi": ("https://api.aimlapi.com/v1", "AIML_API_KEY"),
    "alibaba": ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY"),
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "cloudflare-ai": (
        "https://api.cloudflare.com/client/v4/accounts/${CLOUDFLARE_ACCOUNT_ID:-}/ai/v1",
        "CLOUDFLARE_API_KEY",
    ),
    "cohere": ("https://api.cohere.ai/compatibility/v1", "COHERE_API_KEY"),
    "cometapi": ("https://api.cometapi.com/v1", "COMETAPI_KEY"),
    "deepseek": ("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "docker": ("http://localhost:12434/engines/v1", ""),
    "fireworks": ("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "github": ("https://models.github.ai/inference", "GITHUB_TOKEN"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "helicone": ("http://localhost:8080/ai", "HELICONE_API_KEY"),
    "huggingface": ("https://router.huggingface.co/v1", "HF_TOKEN"),
    "hyperbolic": ("https://api.hyperbolic.xyz/v1", "HYPERBOLIC_API_KEY"),
    "litellm": ("http://localhost:4000", "LITELLM_API_KEY"),
    "llama": ("http://localhost:8080/v1", ""),
    "llamaapi": ("https://api.llama.com/compat/v1", "LLAMA_API_KEY"),
    "localai": ("http://localhost:8080/v1", ""),
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "nscale": ("https://inference.api.nscale.com/v1", "NSCALE_SERVICE_TOKEN"),
    "ollama": ("${OLLAMA_BASE_URL:-http://localhost:11434}/v1", ""),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "perplexity": ("https://api.perplexity.ai", "PERPLEXITY_API_KEY"),
    "portkey": ("https://api.portkey.ai/v1", "PORTKEY_API_KEY"),
    "togetherai": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "vercel": ("https://ai-gateway.vercel.sh/v1", "VERCEL_AI_GATEWAY_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
    "azure": ("https://${AZURE_API_HOST:-azure-api-host.invalid}/openai/v1", "AZURE_API_KEY"),
}
_SAME_AS = {
    **dict.fromkeys(("alicloud", "aliyun", "dashscope"), "alibaba"),
    **dict.fromkeys(("palm", "vertex"), "google"),
    "azureopenai": "azure",
    "hf": "huggingface",
}
_OWN_APIS = {"openai": "openai", "anthropic": "anthropic", "google": "gemini", "bedrock": "bedrock"}
_MODES = ("chat", "completion", "completions", "messages", "responses", "converse", "text-generation")
_EMBEDDING_MODES = ("embedding", "embeddings", "feature-extraction", "sentence-similarity")
_NO_CHAT = re.compile(
    r"assistant|agents?|image|video|realtime|live|kb|moderation|transcription|codex.*|claude-(agent|code).*|.*-classification"
)
_NOT_PARAMS = re.compile(
    r"(api|azure|show|is)[A-Z].*|headers|tools|functions|region|profile|projectId|organization|cost|basePath"
)
_GEMINI_NAMES = {"max_tokens": "maxOutputTokens", "top_p": "topP", "top_k": "topK", "stop": "stopSequences"}
_OPENAI_NAMES = {"num_predict": "max_tokens", "maxTokens": "max_tokens", "topP": "top_p"}
_FROM_ENVIRONMENT = re.compile(r"""\{\{\s*env\.(\w+)\s*(?:(?:\|\s*default\(|or )\s*["']([^"']*)["']\s*\)?\s*)?\}\}""")
_SETTINGS_IN_TEXT = (
    re.compile(r"(?:^|[?&])(?P<name>[\w.-]+)=(?P<value>[^&#\s{]+)"),
    re.compile(r'"(?P<name>[\w.-]+)"\s*:\s*"(?P<value>[^"{]+)'),
    re.compile(r"(?P<name>)://[^/:@\s]*:(?P<value>[^/@\s{]+)(?=@)"),
)
"""As an address, a form or JSON has them."""


class Provider(NamedTuple):
    id: str
    label: str
    config: Json
    written: Json

    @classmethod
    def of(cls, written: Any) -> "Provider":
        if not isinstance(written, dict):
            return cls(str(written), "", {}, {})
        if "id" not in written and len(written) == 1 and isinstance(inner := next(iter(written.values())), dict):
            return cls(
                next(iter(written)), str(inner.get("label") or inner.get("id") or ""), inner.get("config") or {}, inner
            )
        return cls(str(written.get("id")), str(written.get("label") or ""), written.get("config") or {}, written)

    @property
    def is_http(self) -> bool:
        return self.id in ("http", "https") or self.id.startswith(("http://", "https://"))


def _variable_for(name: str) -> str:
    return "${" + re.sub(r"\W+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name), flags=re.ASCII).upper() + ":-}"


def _is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name)) or name.lower() in ("authorization", "cookie")


def _named_instead(found: re.Match[str]) -> str:
    name = found["name"] or "password"
    return found[0].removesuffix(found["value"]) + _variable_for(name) if _is_secret(name) else found[0]


def without_keys(value: Any, name: str = "", is_a_header: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: without_keys(item, key, name == "headers") for key, item in value.items()}
    if isinstance(value, list):
        return [without_keys(item, name) for item in value]
    if not isinstance(value, str):
        return value
    is_a_key = _is_secret(name) or (is_a_header and name.lower() not in PLAIN_HEADERS and len(value) > 15)
    if is_a_key and "{{" not in value:
        scheme = re.match(r"(?:Bearer|Basic|Token) ", value)
        return (scheme[0] if scheme else "") + _variable_for(name)

    def variable(found: re.Match[str]) -> str:
        default = "" if is_a_key or _is_secret(found[1]) else found[2] or ""
        return f"${{{found[1]}:-{default}}}"

    for setting in _SETTINGS_IN_TEXT:
        value = setting.sub(_named_instead, value)
    return _FROM_ENVIRONMENT.sub(variable, value)


def model_of(provider: Provider, files: Files) -> Json:
    vendor, *rest = provider.id.removeprefix("adaline:").split(":")  # a gateway, which only passes calls on
    vendor, mode = _SAME_AS.get(vendor, vendor), rest.pop(0) if rest and rest[0] in (*_MODES, *_EMBEDDING_MODES) else ""
    if is_code(provider.id) or vendor in ("exec", "python", "golang", "ruby", "package"):
        raise CannotMove(say("moved.code-provider"))
    if (vendor not in _OWN_APIS and vendor not in _COMPATIBLE) or (rest[1:] and _NO_CHAT.fullmatch(rest[0])):
        raise CannotMove(say("moved.provider"))
    config = without_keys(files.value({k: v for k, v in provider.config.items() if k != "functionToolCallbacks"}))
    model: Json = {"name": ":".join(rest) or config.pop("model", None) or vendor}
    if (api := "openai-responses" if mode == "responses" else _OWN_APIS.get(vendor, "openai")) != "openai":
        model["api"] = api
    address, variable = _COMPATIBLE.get(vendor, ("", ""))
    if vendor == "google" and mode in _EMBEDDING_MODES:
        del model["api"]
        address, variable = "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"
    elif vendor == "bedrock" and config.get("region"):
        address = f"https://bedrock-runtime.{config['region']}.amazonaws.com"
    if host := str(config.get("apiHost") or "").removeprefix("https://").rstrip("/"):
        address = f"https://{host}/openai/v1" if vendor == "azure" else f"https://{host}/v1"
    if address := config.get("apiBaseUrl") or address:
        model["base_url"] = address.removesuffix("/v1") if api == "anthropic" else address
    named = re.fullmatch(r"\$\{(\w+):-\}", str(provider.config.get("apiKey") and config.get("apiKey")))
    if variable := config.get("apiKeyEnvar") or (named[1] if named and named[1] != "API_KEY" else variable):
        model["api_key"] = f"${{{variable}:-}}"
    elif vendor in _COMPATIBLE:
        model["api_key"] = ""  # or OpenAI's would be sent there
    if headers := config.get("headers"):
        model["headers"] = headers
    params = {
        key: value for key, value in config.items() if not (_NOT_PARAMS.fullmatch(key) or SECRET_NAME.search(key))
    }
    params = {key: value for key, value in params.items() if key not in ("passthrough", "accessKeyId")} | (
        config.get("passthrough") or {}
    )
    return model | ({"params": _for_api(params, api)} if params else {})


def _for_api(params: Json, api: str) -> Json:
    renamed = {_GEMINI_NAMES.get(key, key): value for key, value in params.items()}
    if api == "gemini":
        outer = {
            key: renamed.pop(key) for key in ("safetySettings", "systemInstruction", "toolConfig") if key in renamed
        }
        generation = renamed.pop("generationConfig", {})
        return outer | {"generationConfig": renamed | generation}
    if api == "bedrock":
        renamed = {key.replace("maxOutput", "max"): value for key, value in renamed.items()}
        known = {key: renamed[key] for key in ("maxTokens", "temperature", "topP", "stopSequences") if key in renamed}
        return {"inferenceConfig": known | (params.get("inferenceConfig") or {})}
    return (
        {_OPENAI_NAMES.get(key, key): value for key, value in params.items()} if api != "openai-responses" else params
    )


def tools_of(provider: Provider, files: Files) -> list[Json]:
    """With no `returns`, a call ends the trial, as it does in promptfoo."""
    if "functionToolCallbacks" in provider.config:
        raise CannotMove(say("moved.code"))
    given = files.value(provider.config.get("tools") or provider.config.get("functions"))
    entries = [one for item in listed(given) for one in listed(item) if isinstance(one, dict)]
    groups = (item.get("functionDeclarations") or item.get("function_declarations") or item for item in entries)
    declared = [one.get("function", one) for group in groups for one in listed(group)]
    tools = []
    for tool in declared:
        if "name" not in tool or tool.get("type") not in (None, "function", "custom"):
            raise CannotMove(say("moved.vendor-tool"))
        parts = {
            "description": tool.get("description"),
            "parameters": tool.get("parameters") or tool.get("input_schema"),
        }
        tools.append({"name": tool["name"]} | {key: as_plain_text(part) for key, part in parts.items() if part})
    return tools


def path_in(code: str, start: str) -> str | None:
    """The path that an expression such as `json.choices[0].text` follows."""
    found = re.fullmatch(rf"\s*(?:{start})((?:\??\.\w+|\[\d+\])*)\s*;?\s*", code)
    return found[1].replace("?", "").lstrip(".") if found and not found[1].endswith(".length") else None


def service_of(provider: Provider, files: Files, prompt: str) -> Json:
    """`{{prompt}}` in its request becomes the prompt's own template."""
    config = without_keys(files.value(provider.config) | {"url": provider.config.get("url") or provider.id})
    if config.keys() & {"request", "transformRequest", "signatureAuth", "auth", "sessionParser"}:
        raise CannotMove(say("moved.code"))
    service = {key: config[key] for key in ("url", "method", "headers", "body") if key in config}
    if "queryParams" in config and "body" not in config:
        service |= {"method": "GET", "body": config["queryParams"]}
    if code := config.get("transformResponse") or config.get("responseParser"):
        if (path := path_in(str(code), "json|data|text")) is None:
            raise CannotMove(say("moved.code"))
        service |= {"output": path} if path else {}
    filled: Json = each_text(service, lambda text: re.sub(r"\{\{\s*prompt\s*\}\}", lambda _: prompt, text))
    return filled


def replicate_service(provider: Provider, prompt: str) -> Json:
    """Its answer is a list of pieces, as in a stream."""
    _, name, version = [*provider.id.split(":"), "", ""][:3]
    if "/" not in name:  # an image or moderation model
        raise CannotMove(say("moved.provider"))
    config = {key: value for key, value in provider.config.items() if not _is_secret(key)}
    around = as_plain_text(config.pop("prompt", None) or {})
    asked = config | {"prompt": around.get("prefix", "") + prompt + around.get("suffix", "")}
    return {
        "url": "https://api.replicate.com/v1/" + ("" if version else f"models/{name}/") + "predictions",
        "headers": {"Authorization": "Bearer ${REPLICATE_API_TOKEN:-}", "Prefer": "wait=60"},
        "body": {"input": asked} | ({"version": version} if version else {}),
        "stream": {"text": "output[*]", "done": {"status": "succeeded"}},
    }


def code_in(provider: Provider, files: Files, out: Path) -> str | None:
    """The file of a custom provider, seen from the new suite's folder."""
    if not (named := re.fullmatch(r"(?:file://|python:)?(.+\.(?:py|[cm]?js))(:\w+)?", provider.id)):
        return None
    if provider.id.startswith(("exec:", "http:", "https:", "package:")):
        return None
    return Path(os.path.relpath(files.folder / named[1], out)).as_posix() + (named[2] or "")
