"""Maps a sentence's `options` onto the config, as the model's `inference_options` say."""

from collections.abc import Mapping
from typing import Any

from nmtserve.config.model import InferenceOptions
from nmtserve.contract.errors import InvalidInput


def apply_options(
    config: dict[str, Any], declared: InferenceOptions | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Write the options into `config`, a model's config as plain JSON, and return it."""
    if declared is None:
        raise InvalidInput(f"The inference option {next(iter(options))!r} is unexpected: this model takes none.")
    check_options(declared, options)

    for mapping in declared.options:
        value = value_at_path(options, mapping.option_path)
        if value is None:
            continue
        paths = [mapping.config_path] if isinstance(mapping.config_path, str) else mapping.config_path
        for path in paths:
            merge_at_path(config, path, value)
    return config


def check_options(declared: InferenceOptions, options: Mapping[str, Any]) -> None:
    """Refuse options that break the model's JSON schema, or that neither the schema nor a mapping names."""
    import jsonschema  # a tenth of a second that most models never need

    # Not jsonschema.validate, which checks the schema itself each time.
    validator_class = jsonschema.validators.validator_for(declared.json_schema)
    errors = validator_class(declared.json_schema).iter_errors(dict(options))
    if error := jsonschema.exceptions.best_match(errors):
        raise InvalidInput(f"An inference option is invalid: {error.message} - at `{error.json_path}`")

    mapped = {mapping.option_path.split("/")[0] for mapping in declared.options}
    in_schema = declared.json_schema.get("properties", {}).keys()
    if unexpected := options.keys() - mapped - in_schema:
        raise InvalidInput(f"The inference option {min(unexpected)!r} is unexpected.")


def value_at_path(options: Mapping[str, Any], path: str) -> Any:
    """Return the option at a path such as `search/width`, or None if it is not set."""
    value: Any = options
    for key in path.split("/"):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def merge_at_path(config: dict[str, Any], path: str, value: Any) -> None:
    """Merge the value into the config at a path such as `preprocess/tone/value`."""
    *parents, last = path.split("/")
    section: Any = config
    for key in parents:
        if isinstance(section, list):
            section = find_item(section, key)
        elif isinstance(section, dict):
            section = section.setdefault(key, {})
    if not isinstance(section, dict):
        raise InvalidInput(f"The model's inference_options name {path!r}, which its config does not have.")
    section[last] = merge(section.get(last), value)


def find_item(items: list[Any], key: str) -> Any:
    """Return the first item whose index or `name` is the key, or None."""
    for index, item in enumerate(items):
        if key in (str(index), item.get("name")):
            return item
    return None


def merge(base: Any, override: Any) -> Any:
    """Merge two JSON objects key by key, at every depth. Any other override replaces the base."""
    if isinstance(base, dict) and isinstance(override, dict):
        return base | {key: merge(base.get(key), value) for key, value in override.items()}
    return override
