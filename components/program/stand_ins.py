"""Makes values of a field's type, with which to render while the real one is unknown."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from upkeep.components.schema.deferred import is_model, members


def stand_ins(annotation: Any, numbers: Iterator[int], within: tuple[Any, ...] = ()) -> list[Any]:
    """Returns values that differ from each other. They are not validated. The first is the fullest."""
    return [value for member in members(annotation) for value in _of(member, numbers, within)]


def _of(type_: Any, numbers: Iterator[int], within: tuple[Any, ...]) -> list[Any]:
    origin, arguments = get_origin(type_) or type_, get_args(type_)
    if origin is Literal:
        return list(arguments)
    if origin is bool:
        return [True, False]
    if origin in (list, dict):
        items = stand_ins(arguments[-1] if arguments else Any, numbers, within)[:1]
        return [items, []] if origin is list else [dict(zip(["unknown"], items, strict=False)), {}]
    if is_model(type_):
        return [] if type_ in within else _models(type_, numbers, (*within, type_))
    pair = [next(numbers), next(numbers)]
    # Digits pass for a name, a label and a quantity alike.
    return pair if origin in (int, float) else [str(number) for number in pair]


def _models(model: Any, numbers: Iterator[int], within: tuple[Any, ...]) -> list[Any]:
    options = {name: stand_ins(field.annotation, numbers, within) for name, field in model.model_fields.items()}
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    return [
        model.model_construct(**{name: options[name][index] for name in names if options[name]})
        for names, index in ((options, 0), (options, -1), (required, 0))
    ]
