"""The immutable, hashable, JSON-serialisable value that every choice and learned fact is built on."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any, Self, TypeVar

import pydantic

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, MlrError
from mlr_core.base.public import UNSET

Method = TypeVar("Method", bound=Callable[..., Any])


def _failing_fast(schema: Any) -> Any:
    """Make a schema's tuples stop at their first fault, since a damaged file's million faults would fill the memory."""
    if isinstance(schema, dict) and schema.get("type") == "tuple":
        schema["fail_fast"] = True
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            _failing_fast(part)
    return schema


def first_fault(error: pydantic.ValidationError, whole: str = "") -> str:
    """What is wrong with a file, without quoting its content. `whole` names it, where no one field is at fault."""
    first = error.errors(include_input=False)[0]
    where = text.quoted(".".join(map(str, first["loc"]))[:80] or whole)
    faults = {"missing": "missing", "extra_forbidden": "unknown to this version"}
    return f"{where} is {faults.get(first['type'], 'not valid')}"


class Frozen(pydantic.BaseModel):
    """A value that cannot change, can be hashed and goes into JSON. `but` makes a changed copy."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: pydantic.GetCoreSchemaHandler, /) -> Any:
        return _failing_fast(handler(source))

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build from a user's values: one that does not fit is a ChoiceError."""
        try:
            return cls(**values)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            if isinstance(own := fault.get("ctx", {}).get("error"), MlrError):
                raise own from None
            option = " ".join(str(step) for step in fault["loc"] if isinstance(step, str)).replace("_", " ")
            rule = fault["msg"].replace("Input", "it")
            raise ChoiceError(f"The {option} cannot be {fault['input']}: {rule[0].lower()}{rule[1:]}.") from None

    def but(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return self.of(**{name: getattr(self, name) for name in type(self).model_fields} | changes)


def takes_fields_of(part: type[Frozen]) -> Callable[[Method], Method]:
    """Give a method the signature in which its `**changes` are spelled out as a part's fields, with their types."""

    def spelled_out(method: Method) -> Method:
        signature = Signature.from_callable(method)
        named = {name: each for name, each in signature.parameters.items() if each.kind is not Parameter.VAR_KEYWORD}
        for name, field in part.model_fields.items():
            named.setdefault(name, Parameter(name, Parameter.KEYWORD_ONLY, default=UNSET, annotation=field.annotation))
        vars(method)["__signature__"] = signature.replace(parameters=list(named.values()))
        return method

    return spelled_out
