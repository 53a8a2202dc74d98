"""The settings of the generative roles. They are fields of `Settings`."""

from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AnyHttpUrl, BaseModel, Field, JsonValue, PositiveFloat, PositiveInt, SecretStr, model_validator

ModelRole = Literal["planner", "selector", "writer", "reader", "consolidator"]

_Form = Annotated[Literal["builtin", "generative"], Field(description="The role's form.")]
_Model = Annotated[str | None, Field(description="Its model or LoRA adapter, in place of `llm_model`.")]
_Url = Annotated[AnyHttpUrl | None, Field(description="Its endpoint, in place of `llm_url`.")]
_Key = Annotated[SecretStr | None, Field(description="Its key. `llm_api_key` goes to `llm_url` alone.")]
_Timeout = Annotated[PositiveFloat, Field(le=3600, description="Seconds for one call, with its retries.")]


class Endpoint(NamedTuple):
    """Where one role's calls go. `url` is the base, such as `http://127.0.0.1:11434/v1`."""

    role: ModelRole
    url: str
    model: str
    api_key: SecretStr | None
    timeout: float
    concurrency: int
    options: dict[str, JsonValue]


class ModelSettings(BaseModel):
    llm_url: AnyHttpUrl | None = Field(None, description="An OpenAI-compatible endpoint, up to and with `/v1`.")
    llm_model: str | None = Field(None, description="The model's name there.")
    llm_api_key: SecretStr | None = Field(None, description="Its bearer key.")
    llm_concurrency: PositiveInt = Field(8, le=1024, description="The most calls at once, for each role in a process.")
    llm_options: dict[str, JsonValue] = Field(
        {}, description="Further fields of each request, as JSON. A null takes one of ours out."
    )

    planner: _Form = "builtin"
    planner_model: _Model = None
    planner_url: _Url = None
    planner_api_key: _Key = None
    planner_timeout: _Timeout = 1.0

    selector: _Form = "builtin"
    selector_model: _Model = None
    selector_url: _Url = None
    selector_api_key: _Key = None
    selector_timeout: _Timeout = 1.0

    writer: _Form = "builtin"
    writer_model: _Model = None
    writer_url: _Url = None
    writer_api_key: _Key = None
    writer_timeout: _Timeout = 20.0

    reader: _Form = "builtin"
    reader_model: _Model = None
    reader_url: _Url = None
    reader_api_key: _Key = None
    reader_timeout: _Timeout = 20.0

    consolidator: _Form = "builtin"
    consolidator_model: _Model = None
    consolidator_url: _Url = None
    consolidator_api_key: _Key = None
    consolidator_timeout: _Timeout = 120.0

    @model_validator(mode="after")
    def _endpoints_are_whole(self) -> Self:
        for role in get_args(ModelRole):
            endpoint_of(self, role)
        return self


def endpoint_of(settings: ModelSettings, role: ModelRole) -> Endpoint | None:
    """None for a role in its built-in form."""
    if getattr(settings, role) == "builtin":
        return None
    url = getattr(settings, f"{role}_url") or settings.llm_url
    model = getattr(settings, f"{role}_model") or settings.llm_model
    if url is None or not model:
        missing = "url" if url is None else "model"
        raise ValueError(f"a generative {role} needs `{role}_{missing}` or `llm_{missing}`")
    key = getattr(settings, f"{role}_api_key") or (settings.llm_api_key if url == settings.llm_url else None)
    if key and not all("!" <= char <= "~" for char in key.get_secret_value()):
        raise ValueError(f"the API key of the {role} must be ASCII without spaces")
    timeout = getattr(settings, f"{role}_timeout")
    return Endpoint(role, str(url), model, key, timeout, settings.llm_concurrency, settings.llm_options)
