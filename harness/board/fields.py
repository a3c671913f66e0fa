"""Checks a document against a struct field by field, since msgspec stops at the first mistake."""

from collections.abc import Iterator
from typing import Any

import msgspec


def field_problems(document: dict[str, Any], kind: type[msgspec.Struct]) -> Iterator[str]:
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    for name in document:
        if name not in fields:
            yield f"`{name[:40]}` is not a field. Correct or remove it."
    for name, field in fields.items():
        if name in document:
            try:
                msgspec.convert(document[name], field.type)
            except msgspec.ValidationError as error:
                yield f"`{name}`: {str(error).replace('`$', f'`{name}')[:200]}."
        elif field.required:
            yield f"`{name}` is missing."
