"""What a tool is."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from sidecar.core.agents.permissions import Permission
from sidecar.core.domain.errors import ToolFailed
from sidecar.core.domain.json_arguments import with_json_read
from sidecar.core.domain.json_schema import arguments_schema
from sidecar.core.domain.values import ToolCall
from sidecar.core.tools.argument_names import with_own_names


@dataclass(frozen=True)
class Output:
    """A tool's result. The toolbox redacts it, clips it and keeps the whole."""

    text: str
    exit_code: int | None = None
    failed: bool = False
    media: list[tuple[bytes, str]] = field(default_factory=list)  # Data and media type.


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    permission: Permission | None  # It is offered only to an agent that may have this. It must still ask `Approvals`.
    run: Callable[[ToolCall], Awaitable[Output | str]]
    parallel: bool = False  # It may run beside its neighbours in a reply.
    understand: Callable[[dict[str, Any]], dict[str, Any]] = dict  # Puts a call's arguments in the tool's own terms.
    prepare: Callable[[], None] | None = None  # Starts what would slow its first call, while the model thinks.
    available: Callable[[], bool] = lambda: True  # Asked before each request.


class Arguments(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _with_own_names(cls, given: Any) -> Any:
        return with_own_names(given, cls.model_fields) if isinstance(given, dict) else given


_FAULTS = {"extra_forbidden": "there is no such argument", "missing": "this is required"}


def tool[A: BaseModel](
    name: str,
    description: str,
    arguments: type[A],
    run: Callable[[ToolCall, A], Awaitable[Output | str]],
    *,
    permission: Permission | None,
    parallel: bool = False,
    translate: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Tool:
    """A tool whose arguments are described, and checked, by a model class. `translate` takes other agents' forms."""

    def understand(given: dict[str, Any]) -> dict[str, Any]:
        return translate(with_json_read(with_own_names(given, arguments.model_fields), schema))

    async def checked(call: ToolCall) -> Output | str:
        try:
            parsed = arguments.model_validate(call.arguments, extra="forbid")
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, fault['loc'])) or 'Its arguments'}: {_FAULTS.get(fault['type'], fault['msg'])}"
                for fault in error.errors()
            )
            takes = ", ".join(schema["properties"])
            raise ToolFailed(f"{name} did not run. {faults}. It takes {takes}. Call it again.") from error
        return await run(call, parsed)

    schema = arguments_schema(arguments)
    return Tool(name, description, schema, permission, checked, parallel, understand)
