"""Which model, or which two, translate from one language to another."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from nmtserve.contract.errors import InvalidInput, NmtserveError, Unavailable
from nmtserve.contract.languages import AUTO, closest, unsupported_pair_error
from nmtserve.contract.replies import Description
from nmtserve.contract.settings import STARTER
from nmtserve_frontend.cluster.state import TritonStatus

USUAL_PIVOT = "en"
RECENT_ROUTES = 1024


class Leg(NamedTuple):
    """One pass through a model, with the languages as that model spells them."""

    model: str
    source: str
    target: str


class Router:
    """Answers questions about languages and routes, for the models as they are at one moment."""

    def __init__(self, status: TritonStatus, default_model: str | None) -> None:
        self.status = status
        self.models = status.models
        self.default = default_model or self._implicit_default()
        # The status never changes under a router, so its answers can be cached.
        self.sources = lru_cache(RECENT_ROUTES)(self._sources)
        self.languages = lru_cache(RECENT_ROUTES)(self._languages)
        self.route = lru_cache(RECENT_ROUTES)(self._route)

    def description(self, name: str | None) -> Description:
        """Return the description of the named model, or of the default model."""
        if name and name not in self.models and not self.status.error:
            raise InvalidInput(f"There is no model {name!r}. The models are: {', '.join(self.models)}.")
        name = name or self.default
        if name not in self._described:
            raise self.status.not_served(name)
        return self._described[name]

    def targets(self, source: str | None = None) -> tuple[str, ...]:
        """Return all target languages, or those that `source` reaches directly or through a pivot."""
        if source is None:
            return tuple(dict.fromkeys(target for model in self._descriptions() for target in model.targets))

        direct = {leg.target for leg in self._legs_from(source)}
        reachable = set(direct)
        for model in self._descriptions():
            if any(closest(pivot, model.sources) for pivot in direct):
                reachable.update(model.targets)
        return tuple(sorted(reachable - {source}))

    def can_translate(self, source: str, target: str) -> bool:
        """Return whether models that are ready now translate a pair. For `auto`, any source language will do."""
        if source == AUTO:
            ready = (model.description for model in self.models.values() if model.state == "ready")
            return any(description and closest(target, description.targets) for description in ready)
        try:
            return all(self.models[leg.model].state == "ready" for leg in self.route(None, source, target))
        except NmtserveError:
            return False

    def _sources(self, model: str | None = None) -> tuple[str, ...]:
        """Return the source languages of one model, or of all."""
        descriptions = [self.description(model)] if model else self._descriptions()
        return tuple(dict.fromkeys(source for description in descriptions for source in description.sources))

    def _languages(self, model: str | None = None) -> tuple[str, ...]:
        """Return the source and target languages of one model, or of all."""
        targets = self.description(model).targets if model else self.targets()
        return tuple(dict.fromkeys(self.sources(model) + targets))

    def _route(self, model: str | None, source: str | None, target: str | None) -> tuple[Leg, ...]:
        """Return one leg, or two through a pivot language.

        A language that is not given is that of the named model, or else of the default model.
        """
        if not model and source is None and target is None:
            required_model: str | None = self.default
        else:
            required_model = model
        if model or source is None or target is None:
            defaults = self.description(model)
            source = source or defaults.source
            target = target or defaults.target

        candidates = {required_model: self._described[required_model]} if required_model else self._described
        if direct := direct_leg(candidates, source, target):
            return (direct,)
        if not required_model and not closest(source, (target,)):
            for first in sorted(self._legs_from(source), key=lambda leg: leg.target != USUAL_PIVOT):
                if second := direct_leg(candidates, first.target, target):
                    return first, second
        raise self._no_route(source, target, candidates)

    def _implicit_default(self) -> str:
        if STARTER in self.models or not self.models:
            return STARTER
        return next(iter(self.models))

    @cached_property
    def _described(self) -> dict[str, Description]:
        """The descriptions by name, in order of preference: what can serve now, the default, then specialists."""
        described = {name: model.description for name, model in self.models.items() if model.description}

        def preference(name: str) -> tuple[bool, bool, int]:
            beam_size = len(described[name].sources) * len(described[name].targets)
            return self.models[name].state != "ready", name != self.default, beam_size

        return {name: described[name] for name in sorted(described, key=preference)}

    def _descriptions(self) -> list[Description]:
        """Return the descriptions in order of preference, or raise an error that says why there are none."""
        if not self._described:
            raise self.status.not_served(self.default)
        return list(self._described.values())

    def _legs_from(self, source: str) -> Iterator[Leg]:
        for name, model in self._described.items():
            if model_source := closest(source, model.sources):
                yield from (Leg(name, model_source, target) for target in model.targets if target != model_source)

    def _no_route(self, source: str, target: str, candidates: dict[str, Description]) -> NmtserveError:
        """Return the error for a pair that has no route, which is not final while a model is loading."""
        if not self._described:
            return self.status.not_served(self.default)
        for name, model in self.models.items():
            if model.state == "loading" and not model.description:
                return Unavailable(f"No model has that pair yet; {name} is still loading.")
        return unsupported_pair_error(source, target, (pair for model in candidates.values() for pair in model.pairs))


def direct_leg(models: dict[str, Description], source: str, target: str) -> Leg | None:
    """Return a leg through the first of the models that has the pair, if any has."""
    for name, model in models.items():
        model_source = closest(source, model.sources)
        model_target = closest(target, model.targets)
        if model_source and model_target and model_source != model_target:
            return Leg(name, model_source, model_target)
    return None
