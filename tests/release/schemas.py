"""The fields of a CRD and of a manifest, each under a path such as `spec.ports[].port`."""


def fields(schema, path=""):
    """Each field with its own rules. Descriptions and messages are left out, since they may be reworded."""
    nested = ("properties", "items", "additionalProperties", "description")
    own = {key: value for key, value in schema.items() if key not in nested}
    if rules := own.get("x-kubernetes-validations"):
        own["x-kubernetes-validations"] = [{key: rule[key] for key in rule if key != "message"} for rule in rules]
    found = {path or ".": own}
    for name, below in schema.get("properties", {}).items():
        found |= fields(below, f"{path}.{name}".removeprefix("."))
    for key, suffix in (("items", "[]"), ("additionalProperties", "{}")):
        if key in schema:
            found |= fields(schema[key], path + suffix)
    return found


def fields_set(value, schema, path):
    """The paths of `fields` at which the value has something."""
    yield path
    if isinstance(value, list):
        for item in value:
            yield from fields_set(item, schema["items"], f"{path}[]")
    elif isinstance(value, dict) and schema.keys() & {"properties", "additionalProperties"}:
        for name, item in value.items():
            if "additionalProperties" in schema:
                yield from fields_set(item, schema["additionalProperties"], path + "{}")
            else:
                yield from fields_set(item, schema["properties"][name], f"{path}.{name}")


def schema_of(version):
    return version["schema"]["openAPIV3Schema"]
