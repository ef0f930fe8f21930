"""Maps a sentence's `options` onto the config, as the model's `inference_options` say."""

from collections.abc import Mapping
from typing import Any

from nmtserve.config.model import InferenceOptions
from nmtserve.contract.errors import InvalidInput


def apply_options(
    config: dict[str, Any], declared: InferenceOptions | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Changes and returns `config`, a model's config as plain JSON."""
    import jsonschema  # a tenth of a second that most models never need

    if declared is None:
        raise InvalidInput(f"The inference option {next(iter(options))!r} is unexpected: this model takes none.")
    # Not jsonschema.validate, which checks the schema itself each time.
    validator = jsonschema.validators.validator_for(declared.json_schema)(declared.json_schema)
    if error := jsonschema.exceptions.best_match(validator.iter_errors(dict(options))):
        raise InvalidInput(f"An inference option is invalid: {error.message} - at `{error.json_path}`")
    known = {mapping.option_path.split("/")[0] for mapping in declared.options}
    if unexpected := options.keys() - known - declared.json_schema.get("properties", {}).keys():
        raise InvalidInput(f"The inference option {min(unexpected)!r} is unexpected.")

    for mapping in declared.options:
        value: Any = options
        for key in mapping.option_path.split("/"):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            for path in [mapping.config_path] if isinstance(mapping.config_path, str) else mapping.config_path:
                assign(config, path, value)
    return config


def assign(config: dict[str, Any], path: str, value: Any) -> None:
    """A list's item is addressed by its index or by its `name`."""
    *parents, last = path.split("/")
    section: Any = config
    for key in parents:
        if isinstance(section, list):
            section = next((item for n, item in enumerate(section) if key in (str(n), item.get("name"))), None)
        elif isinstance(section, dict):
            section = section.setdefault(key, {})
    if not isinstance(section, dict):
        raise InvalidInput(f"The model's inference_options name {path!r}, which its config does not have.")
    section[last] = merge(section.get(last), value)


def merge(base: Any, override: Any) -> Any:
    if isinstance(base, dict) and isinstance(override, dict):
        return base | {key: merge(base.get(key), value) for key, value in override.items()}
    return override
