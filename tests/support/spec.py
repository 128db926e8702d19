"""The API's description, and the check of a reply against it."""

import functools
import re
from pathlib import Path

import jsonschema
import yaml

FOLDER = Path(__file__).parents[2] / "api-spec"
METHODS = ("get", "post", "put", "patch", "delete")

FORMATS = jsonschema.FormatChecker(formats=())
FORMATS.checks("date-time")(
    lambda value: (
        not isinstance(value, str) or re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)", value)
    )
)


@functools.cache
def spec():
    return yaml.load((FOLDER / "openapi.yaml").read_text(), yaml.CSafeLoader)


def resolve(node):
    if "$ref" not in node:
        return node
    return functools.reduce(lambda parent, key: parent[key], node["$ref"].split("/")[1:], spec())


def operations():
    """Every (METHOD, path template, operation)."""
    paths = spec()["paths"].items()
    return [
        (method.upper(), path, item[method]) for path, item in paths for method in METHODS if method in item
    ]


def find_operation(method, path):
    for known_method, template, operation in operations():
        if known_method == method and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
            return operation
    return None


def check_reply(method, path, reply):
    """Fails unless the description allows this status, content type and body. `default` is for errors."""
    operation = find_operation(method, path)
    responses = (
        operation["responses"] if operation else {"default": spec()["components"]["responses"]["Problem"]}
    )
    key = "default" if reply.status >= 400 and str(reply.status) not in responses else str(reply.status)
    assert key in responses, f"{method} {path} gave an undescribed {reply.status}"
    described = resolve(responses[key])
    for header in described.get("headers", {}):
        assert header in reply.headers
    if "content" not in described:
        assert not reply.body
        return
    kind = reply.headers.get_content_type()
    contents = {name.split(";")[0]: content for name, content in described["content"].items()}
    assert kind in contents, f"{method} {path} gave an undescribed {kind}"
    if kind.endswith("json"):
        schema = {"components": spec()["components"], **contents[kind]["schema"]}
        jsonschema.Draft202012Validator(schema, format_checker=FORMATS).validate(reply.json)
