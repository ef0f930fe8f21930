"""Which model, or which two, translate from one language to another."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from nmtserve.contract.errors import InvalidInput, NmtserveError, Unavailable
from nmtserve.contract.languages import AUTO, closest, no_such_pair
from nmtserve.contract.replies import Description
from nmtserve.contract.settings import STARTER
from nmtserve_frontend.cluster.state import TritonStatus

USUAL_PIVOT = "en"
RECENT_ROUTES = 1024


class Leg(NamedTuple):
    model: str
    source: str
    target: str


class Router:
    """For the models as they are at one moment."""

    def __init__(self, view: TritonStatus, default_model: str | None) -> None:
        self.view = view
        self.models = view.models
        self.default = default_model or (STARTER if STARTER in self.models else next(iter(self.models), STARTER))
        self.sources = lru_cache(RECENT_ROUTES)(self._sources)
        self.languages = lru_cache(RECENT_ROUTES)(self._languages)
        self.route = lru_cache(RECENT_ROUTES)(self._route)

    @cached_property
    def _described(self) -> dict[str, Description]:
        """In order of preference: what can serve now, the default model, then specialists."""
        described = {name: model.description for name, model in self.models.items() if model.description}

        def preference(name: str) -> tuple[bool, bool, int]:
            breadth = len(described[name].sources) * len(described[name].targets)
            return self.models[name].state != "ready", name != self.default, breadth

        return {name: described[name] for name in sorted(described, key=preference)}

    def description(self, name: str | None) -> Description:
        if name and name not in self.models and not self.view.error:
            raise InvalidInput(f"There is no model {name!r}. The models are: {', '.join(self.models)}.")
        if (name or self.default) not in self._described:
            raise self.view.not_served(name or self.default)
        return self._described[name or self.default]

    def _sources(self, model: str | None = None) -> tuple[str, ...]:
        descriptions = [self.description(model)] if model else self._descriptions()
        return tuple(dict.fromkeys(source for description in descriptions for source in description.sources))

    def _languages(self, model: str | None = None) -> tuple[str, ...]:
        targets = self.description(model).targets if model else self.targets()
        return tuple(dict.fromkeys(self.sources(model) + targets))

    def targets(self, source: str | None = None) -> tuple[str, ...]:
        """All targets, or those that `source` reaches directly or through a pivot."""
        if source is None:
            return tuple(dict.fromkeys(target for model in self._descriptions() for target in model.targets))
        direct = {leg.target for leg in self._legs_from(source)}
        onward = {
            target
            for model in self._descriptions()
            if any(closest(pivot, model.sources) for pivot in direct)
            for target in model.targets
        }
        return tuple(sorted((direct | onward) - {source}))

    def _route(self, model: str | None, source: str | None, target: str | None) -> tuple[Leg, ...]:
        """A language that is not given is that of the model named, else of the default model."""
        named = model or (self.default if source is None and target is None else None)
        if model or source is None or target is None:
            defaults = self.description(model)
            source, target = source or defaults.source, target or defaults.target
        candidates = {named: self._described[named]} if named else self._described
        if direct := next(direct_legs(candidates, source, target), None):
            return (direct,)
        if not named and not closest(source, (target,)):
            for first in sorted(self._legs_from(source), key=lambda leg: leg.target != USUAL_PIVOT):
                if second := next(direct_legs(candidates, first.target, target), None):
                    return first, second
        raise self._no_route(source, target, candidates)

    def can_translate(self, source: str, target: str) -> bool:
        """Right now. For `auto`, from any language."""
        if source == AUTO:
            ready = (model.description for model in self.models.values() if model.state == "ready")
            return any(description and closest(target, description.targets) for description in ready)
        try:
            return all(self.models[leg.model].state == "ready" for leg in self.route(None, source, target))
        except NmtserveError:
            return False

    def _descriptions(self) -> list[Description]:
        if not self._described:
            raise self.view.not_served(self.default)
        return list(self._described.values())

    def _legs_from(self, source: str) -> Iterator[Leg]:
        for name, model in self._described.items():
            if own := closest(source, model.sources):
                yield from (Leg(name, own, target) for target in model.targets if target != own)

    def _no_route(self, source: str, target: str, candidates: dict[str, Description]) -> NmtserveError:
        self._descriptions()
        if loading := [
            name for name, model in self.models.items() if model.state == "loading" and not model.description
        ]:
            return Unavailable(f"No model has that pair yet; {loading[0]} is still loading.")
        return no_such_pair(source, target, (pair for model in candidates.values() for pair in model.pairs))


def direct_legs(models: dict[str, Description], source: str, target: str) -> Iterator[Leg]:
    for name, model in models.items():
        own_source, own_target = closest(source, model.sources), closest(target, model.targets)
        if own_source and own_target and own_source != own_target:
            yield Leg(name, own_source, own_target)
