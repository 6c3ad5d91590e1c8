"""The OpenAPI schema, arranged for reading."""

from collections import defaultdict
from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator

Schema = dict[str, Any]


@cache
def reference() -> dict[str, Any]:
    document = SchemaGenerator().get_schema(public=True)
    groups = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            groups[_group_of(path)].append(_operation(method, path, operation))
    types = [
        {"name": name, "shape": _shape(schema), "fields": _fields(schema)}
        for name, schema in document["components"]["schemas"].items()
    ]
    return {"groups": sorted(groups.items()), "types": types}


def _group_of(path: str) -> str:
    """`/api/galleries/{id}/runs/` is filed under runs."""
    names = [part for part in path.split("/")[2:] if part and not part.startswith("{")]
    name = names[1] if names[0] == "galleries" and len(names) > 1 else names[0]
    return name.partition(".")[0].replace("-", " ").replace("_", " ")


def _operation(method: str, path: str, operation: Schema) -> dict[str, Any]:
    return {
        "method": method.upper(),
        "path": path,
        "description": operation.get("description", ""),
        "query": [
            parameter["name"] for parameter in operation.get("parameters", []) if parameter["in"] == "query"
        ],
        "request": _body(operation.get("requestBody", {})),
        "responses": [(status, _body(response)) for status, response in operation["responses"].items()],
    }


def _body(message: Schema) -> dict[str, str] | None:
    for media_type, content in message.get("content", {}).items():
        return {"media_type": media_type, **_shape(content["schema"])}
    return None


def _fields(schema: Schema) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "shape": _shape(field),
            "required": name in schema.get("required", ()),
            "description": field.get("description", "").partition("* `")[0],
        }
        for name, field in schema.get("properties", {}).items()
    ]


def _shape(schema: Schema) -> dict[str, str]:
    """A type in words, with the name of the component to link to, if any."""
    if alternatives := schema.get("allOf") or schema.get("oneOf"):
        return _shape(alternatives[0])
    if "$ref" in schema:
        return {"words": "", "component": schema["$ref"].rpartition("/")[2]}
    if "enum" in schema:
        return {"words": " | ".join(map(str, schema["enum"]))}
    if schema.get("type") == "array":
        inner = _shape(schema["items"])
        return inner | {"words": f"list of {inner['words']}"}
    return {"words": schema.get("format") or schema.get("type", "any")}
