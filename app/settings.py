"""Settings, read from the environment. Names are Open WebUI's where it has one."""

import importlib.util
import json
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    DirectoryPath,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.errors import InvalidFields, PenstockError

MEGABYTE = 1 << 20
LONGEST_WAIT_SECONDS = 7 * 86400.0


def _upper(value: object) -> str:
    return str(value).upper()


def _split(value: object) -> object:
    return [item.strip() for item in value.split(";")] if isinstance(value, str) else value


def _split_at_commas(value: object) -> object:
    """Or a JSON list."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.startswith("[") else [item.strip() for item in value.split(",") if item.strip()]


def _parse_json(value: object) -> object:
    return json.loads(value) if isinstance(value, str) else value


def _address(scheme: str, example: str) -> AfterValidator:
    def check(value: str) -> str:
        if value and not re.match(f"({scheme})://", value):
            raise ValueError(f"Give an address such as {example}, or leave it out.")
        return value

    return AfterValidator(check)


# People write a huge number for “no limit”, and sockets and locks refuse to wait that long.
Seconds = Annotated[PositiveFloat, AfterValidator(lambda seconds: min(seconds, LONGEST_WAIT_SECONDS))]
Separated = Annotated[list[str], NoDecode, BeforeValidator(_split)]
CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split_at_commas)]
JsonObject = Annotated[dict[str, Any], NoDecode, BeforeValidator(_parse_json)]


def need_extra(module: str, setting: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise PenstockError(f"{setting} needs the extra “cluster”: pip install '.[cluster]'")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, validate_by_name=True)

    data_dir: Path = Path("data")
    webui_secret_key: str = ""
    webui_admin_email: str = ""
    webui_admin_password: str = ""
    webui_session_cookie_secure: bool = False
    global_log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(_upper)] = "INFO"
    openai_api_base_urls: Separated = Field(
        [], validation_alias=AliasChoices("openai_api_base_urls", "openai_api_base_url")
    )
    openai_api_keys: Separated = Field([], validation_alias=AliasChoices("openai_api_keys", "openai_api_key"))
    openai_api_configs: JsonObject = {}
    enable_openai_api: bool = True
    ollama_base_urls: Separated = Field([], validation_alias=AliasChoices("ollama_base_urls", "ollama_base_url"))
    ollama_api_configs: JsonObject = {}
    enable_ollama_api: bool = True
    allow_remote_media: bool = False
    webui_url: str = ""
    forwarded_allow_ips: str = "127.0.0.1,::1"
    metrics_key: str = ""
    cors_allow_origin: Separated = []
    enable_password_auth: bool = True
    enable_login_form: bool = True
    default_user_role: Literal["pending", "user", "admin"] = "pending"
    webui_auth_trusted_email_header: str = ""
    webui_auth_trusted_name_header: str = ""
    webui_auth_trusted_groups_header: str = ""
    webui_auth_trusted_role_header: str = ""
    enable_oauth: bool = True
    openid_provider_url: Annotated[
        str, _address("https?", "https://id.example.com/.well-known/openid-configuration")
    ] = ""
    openid_redirect_uri: str = ""
    oauth_client_id: str = ""
    oauth_client_secret: str = ""
    oauth_provider_name: str = "SSO"
    oauth_scopes: str = "openid email profile"
    oauth_token_endpoint_auth_method: str = ""
    oauth_audience: str = ""
    oauth_authorize_params: JsonObject = {}
    google_client_id: str = ""
    google_client_secret: str = ""
    google_oauth_scope: str = "openid email profile"
    google_oauth_authorize_params: JsonObject = {}
    google_redirect_uri: str = ""
    microsoft_client_id: str = ""
    microsoft_client_secret: str = ""
    microsoft_client_tenant_id: str = ""
    microsoft_client_login_base_url: str = "https://login.microsoftonline.com"
    microsoft_oauth_scope: str = "openid email profile"
    microsoft_redirect_uri: str = ""
    enable_oauth_signup: bool = False
    oauth_allowed_domains: CommaSeparated = ["*"]
    oauth_merge_accounts_by_email: bool = False
    oauth_sub_claim: str = "sub"
    oauth_email_claim: str = "email"
    oauth_username_claim: str = "name"
    oauth_update_name_on_login: bool = False
    oauth_update_email_on_login: bool = False
    enable_oauth_role_management: bool = False
    oauth_roles_claim: str = "roles"
    oauth_allowed_roles: CommaSeparated = ["user", "admin"]
    oauth_admin_roles: CommaSeparated = ["admin"]
    enable_oauth_group_management: bool = False
    enable_oauth_group_creation: bool = False
    oauth_groups_claim: str = Field("groups", validation_alias=AliasChoices("oauth_groups_claim", "oauth_group_claim"))
    oauth_groups_separator: str = Field(";", min_length=1)
    oauth_blocked_groups: CommaSeparated = []
    chat_retention_days: NonNegativeInt = 0
    audit_retention_days: PositiveInt = 730

    plugins_dir: DirectoryPath | None = None
    database_url: Annotated[str, _address(r"postgres(ql)?(\+\w+)?", "postgresql://USER:PASSWORD@HOST/NAME")] = ""
    redis_url: Annotated[str, _address("rediss?|unix", "redis://HOST:6379")] = ""

    offline_mode: bool = False
    enable_pip_install_frontmatter_requirements: bool = True
    pip_options: str = ""
    pip_package_index_options: str = ""
    packages_dir: Path | None = None
    enable_plugins: bool = True
    plugin_isolation: Literal["auto", "all", "confined", "none"] = "auto"
    plugin_memory_mb: PositiveInt = 4096

    tool_server_connections: str = ""
    enable_memories: bool = True

    enable_web_search: bool = True
    web_search_engine: str = ""
    web_search_result_count: PositiveInt = 3
    searxng_query_url: str = ""
    searxng_language: str = "all"
    brave_search_api_key: str = ""
    brave_search_api_base_url: str = "https://api.search.brave.com"
    tavily_api_key: str = ""
    tavily_api_base_url: str = "https://api.tavily.com"
    enable_local_web_fetch: bool = False

    rag_embedding_engine: Literal["", "openai", "ollama"] = ""
    rag_embedding_model: str = ""
    rag_openai_api_base_url: str = ""
    rag_openai_api_key: str = ""
    rag_ollama_base_url: str = ""
    rag_ollama_api_key: str = ""
    rag_top_k: PositiveInt = Field(8, le=100)

    images_openai_api_base_url: str = ""
    images_openai_api_key: str = ""
    image_generation_model: str = ""

    provider_timeout: Seconds = 300
    plugin_timeout: Seconds = 300
    plugin_load_timeout: Seconds = 120
    model_list_timeout: Seconds = 10
    tool_list_timeout: Seconds = 10
    dialog_timeout: Seconds = 600
    install_timeout: Seconds = 1800
    read_timeout: Seconds = 30
    trial_timeout: Seconds = 60
    shutdown_timeout: Seconds = 30

    max_request_mb: PositiveInt = 50
    max_upload_mb: PositiveInt = 25
    max_source_mb: PositiveInt = 4
    max_reply_chars: PositiveInt = 20_000_000
    max_replies: PositiveInt = Field(800, le=900)
    max_tool_rounds: PositiveInt = 20
    max_tool_result_chars: PositiveInt = 100_000

    @model_validator(mode="after")
    def _check_embedding_server(self) -> "Settings":
        if self.rag_embedding_engine and not self.embedding_server()[0]:
            needed = "RAG_OLLAMA_BASE_URL" if self.rag_embedding_engine == "ollama" else "RAG_OPENAI_API_BASE_URL"
            raise ValueError(f"RAG_EMBEDDING_ENGINE={self.rag_embedding_engine} needs {needed}.")
        return self

    @model_validator(mode="after")
    def _check_subpath(self) -> "Settings":
        if not re.fullmatch(r"(?!/(admin|api|c|cache|knowledge|s|static|v1)(/|$))(/[\w.~-]+)*", self.subpath, re.ASCII):
            raise ValueError(
                f"WEBUI_URL has the path {self.subpath}. Use a plain word that is no page of Penstock's, such as /chat."
            )
        return self

    @property
    def subpath(self) -> str:
        return urlsplit(self.webui_url).path.rstrip("/") if "://" in self.webui_url else ""

    def embedding_server(self) -> tuple[str, str]:
        """Its address, by default that of the first connection of its kind, and its key."""
        if self.rag_embedding_engine == "ollama":
            urls, key = [self.rag_ollama_base_url, *self.ollama_base_urls], self.rag_ollama_api_key
        else:
            urls, key = [self.rag_openai_api_base_url, *self.openai_api_base_urls], self.rag_openai_api_key
        return next(filter(None, urls), "").rstrip("/"), key

    @classmethod
    def from_environment(cls) -> "Settings":
        try:
            return cls()
        except ValidationError as error:
            problems = InvalidFields.of(error).problems
            raise InvalidFields({name.upper(): text for name, text in problems.items()}) from None

    def folder(self, name: str = "") -> Path:
        path = self.data_dir.resolve() / name
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            setting = "DATA_DIR" if path.is_relative_to(self.data_dir.resolve()) else "PACKAGES_DIR"
            raise PenstockError(f"Cannot use {path} for data: {error.strerror}. Set {setting}.") from None
        return path

    @property
    def installs_packages(self) -> bool:
        return self.enable_pip_install_frontmatter_requirements and not self.offline_mode

    def packages_folder(self) -> Path:
        return self.folder(str(self.packages_dir.resolve()) if self.packages_dir else "packages")

    def secret_key(self) -> str:
        """The configured key, or one that is generated once and kept beside the data."""
        if self.webui_secret_key:
            return self.webui_secret_key
        path = self.folder() / "secret_key"
        if not path.exists():
            # Written aside with mode 600 first, so that a crash cannot leave half a key.
            with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
                draft.write(secrets.token_urlsafe(48))
            # A link, unlike a move, leaves the key of a process that was quicker.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
            Path(draft.name).unlink()
        return path.read_text().strip()
