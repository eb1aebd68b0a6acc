"""Google's Gemini API, which caches prompts unasked."""

import logging
import ssl

import httpx2
from google.genai.client import Client, DebugConfig
from google.genai.types import HttpOptions
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.settings import ModelSettings

from sidecar.core.agent.engines.builtin.connection import SILENCE_LIMIT
from sidecar.core.agent.engines.builtin.request import Request
from sidecar.core.config.route import Route


def connect(route: Route, http: httpx2.AsyncClient) -> Model:
    logging.getLogger("google_genai").setLevel(logging.ERROR)  # It warns about variables that are not used here.
    unused = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Or it loads every certificate for clients that never connect.
    options = HttpOptions(
        base_url=route.base_url,
        api_version="v1beta",
        httpx_async_client=http,
        timeout=SILENCE_LIMIT * 1000,
        client_args={"verify": unused},
        async_client_args={"verify": unused, "ssl": unused},
    )
    sdk = Client(vertexai=False, api_key=route.key, http_options=options, debug_config=DebugConfig(client_mode=None))
    return GoogleModel(route.model_id, provider=GoogleProvider(client=sdk))


def settings(request: Request) -> ModelSettings:
    return {}
