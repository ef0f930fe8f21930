"""The call behind every wire format."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from nmtserve.contract import limits, tensors
from nmtserve.contract.detection import Detection
from nmtserve.contract.errors import InvalidInput, TimedOut
from nmtserve.contract.languages import AUTO, closest, english_name
from nmtserve.contract.replies import Hypothesis, SentenceWarning
from nmtserve_frontend.cluster.cluster import Cluster
from nmtserve_frontend.cluster.connection import Inference, Terms
from nmtserve_frontend.core import pivot
from nmtserve_frontend.core.concurrency import gather_or_cancel
from nmtserve_frontend.core.detection import detect_languages
from nmtserve_frontend.core.glossaries import StoredTerms
from nmtserve_frontend.core.routing import Leg, Router

TEXTS_PER_TURN = 32  # of the event loop

HypothesesJson = bytes | memoryview  # one text's hypotheses
read_hypotheses = msgspec.json.Decoder(list[Hypothesis]).decode


class RequestText(NamedTuple):
    """One text of a request, with what applies to it alone."""

    text: str
    config: Mapping[str, Any] = {}  # valid Settings
    options: Mapping[str, Any] = {}
    target_prefix: str = ""
    mode: str = ""
    glossaries: StoredTerms | None = None


class TranslationRequest(NamedTuple):
    """A request to translate, in whichever wire format it came."""

    texts: Sequence[RequestText]
    config: dict[str, Any]  # valid Settings
    owner: str  # see tensors.OWNER
    max_batch_size: int | None = None
    timeout: float | None = None
    same_language_is_copied: bool = False  # a detected one always is


class TextRoute(NamedTuple):
    """The models that one text passes through, and the stored terms that go with it."""

    legs: tuple[Leg, ...] = ()  # none for a copy
    terms: tuple[Terms, ...] = ()
    detected: Detection | None = None
    refusal: str | None = None  # why it is copied, if its detected language has no route


class TextResult(NamedTuple):
    """The translation of one text."""

    json: HypothesesJson  # as the model wrote them: most replies need no decoding
    detected: Detection | None

    @property
    def hypotheses(self) -> list[Hypothesis]:
        return read_hypotheses(self.json)


class Service:
    """Routes each text of a request, and has the cluster translate it."""

    def __init__(self, cluster: Cluster, default_model: str | None) -> None:
        self.cluster = cluster
        self._default_model = default_model
        self._router = Router(cluster.status, default_model)

    def router(self) -> Router:
        """Return a router for the models as they are now."""
        if self._router.status is not self.cluster.status:
            self._router = Router(self.cluster.status, self._default_model)
        return self._router

    async def translate(self, request: TranslationRequest) -> list[TextResult]:
        """Return a result for each text, in order."""
        limits.check_size(len(request.texts), sum(len(text.text) for text in request.texts))
        try:
            return await asyncio.wait_for(self._translate(request), request.timeout)
        except TimeoutError:
            raise TimedOut(tensors.TIMED_OUT) from None

    async def _translate(self, request: TranslationRequest) -> list[TextResult]:
        routes = await self._route_texts(request)
        answers = await self._translate_in_groups(request, routes)
        return [TextResult(answer, route.detected) for answer, route in zip(answers, routes, strict=True)]

    async def _route_texts(self, request: TranslationRequest) -> list[TextRoute]:
        """Return each text's route. Refuse the request if all its words are in languages that have none."""
        router = self.router()
        routes: list[TextRoute] = []
        first_refusal = None
        has_routed_words = False
        for number, text in enumerate(request.texts, start=1):
            if number % TEXTS_PER_TURN == 0:
                await asyncio.sleep(0)
            route = route_text(router, request, text)
            routes.append(route)
            if route.refusal:
                first_refusal = first_refusal or route.refusal
            elif not has_routed_words:
                has_routed_words = any(map(str.isalpha, text.text))

        if first_refusal and not has_routed_words:
            raise InvalidInput(first_refusal)
        return routes

    async def _translate_in_groups(
        self, request: TranslationRequest, routes: list[TextRoute]
    ) -> Sequence[HypothesesJson]:
        """Group the texts by their models and stored terms, and translate the groups side by side."""
        groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, route in enumerate(routes):
            models = [leg.model for leg in route.legs]
            dictionaries = [terms.name for terms in route.terms]
            groups[(*models, *dictionaries)].append(index)
        if len(groups) == 1:
            return await self._translate_group(request, routes)

        calls = []
        for indices in groups.values():
            group_order = request._replace(texts=[request.texts[index] for index in indices])
            calls.append(self._translate_group(group_order, [routes[index] for index in indices]))

        answers: dict[int, HypothesesJson] = {}
        for indices, group_answers in zip(groups.values(), await gather_or_cancel(calls), strict=True):
            answers.update(zip(indices, group_answers, strict=True))
        return [answers[index] for index in range(len(routes))]

    async def _translate_group(self, request: TranslationRequest, routes: list[TextRoute]) -> Sequence[HypothesesJson]:
        """Translate texts whose routes pass through the same models, with the same stored terms."""
        leg_count = len(routes[0].legs)
        if leg_count == 0:
            return [copy_text(text.text, route) for text, route in zip(request.texts, routes, strict=True)]
        if leg_count == 1:
            return await self._infer(request, [route.legs[0] for route in routes], routes[0].terms)
        return await self._translate_through_pivot(request, routes)

    async def _translate_through_pivot(
        self, request: TranslationRequest, routes: list[TextRoute]
    ) -> list[HypothesesJson]:
        terms = routes[0].terms

        first_texts = [RequestText(text.text, pivot.first_config(text.config)) for text in request.texts]
        first_order = request._replace(texts=first_texts, config=pivot.first_config(request.config))
        first_answers = await self._infer(first_order, [route.legs[0] for route in routes], terms)
        pivot_hypotheses = [pivot.read_lazily(answer)[0] for answer in first_answers]

        second_texts = [
            text._replace(text=hypothesis.text, config=pivot.second_config(text.config))
            for text, hypothesis in zip(request.texts, pivot_hypotheses, strict=True)
        ]
        second_order = request._replace(texts=second_texts, config=pivot.second_config(request.config))
        second_terms = list(map(pivot.second_terms, terms))
        second_answers = await self._infer(second_order, [route.legs[1] for route in routes], second_terms)

        stages = zip(request.texts, pivot_hypotheses, second_answers, strict=True)
        return [await pivot.compose(text.text, hypothesis, answer) for text, hypothesis, answer in stages]

    async def _infer(
        self, request: TranslationRequest, legs: list[Leg], terms: Sequence[Terms]
    ) -> Sequence[HypothesesJson]:
        """Send the texts to one model. `legs` has each text's languages."""
        parameters: dict[str, Any] = {}
        if request.max_batch_size:
            parameters[tensors.MAX_BATCH_SIZE] = request.max_batch_size
        if request.owner:
            parameters[tensors.OWNER] = request.owner

        inputs = input_tensors(request, legs)
        call = Inference(legs[0].model, inputs, parameters=parameters, timeout=request.timeout, terms=terms)
        outputs = await self.cluster.infer(call)
        return outputs[tensors.HYPOTHESES.name]


def route_text(router: Router, request: TranslationRequest, text: RequestText) -> TextRoute:
    """Choose a text's models and stored terms, after detecting its language if that is `auto`."""
    model, source, target = (text.config.get(key) or request.config.get(key) for key in ("model", "source", "target"))
    detected = None
    if source and source.lower() == AUTO:
        detected = detect_languages(text.text, router.sources(model))[0]
        source = detected.language
        target = target or router.description(model).target

    may_copy = source and target and (detected or request.same_language_is_copied)
    if may_copy and closest(source, (target,)) and closest(source, router.languages(model)):
        return TextRoute(detected=detected)

    try:
        legs = router.route(model, source, target)
    except InvalidInput as error:
        if detected and closest(target, router.languages(model)):  # only the text's language is at fault
            refusal = f"The text was found to be in {english_name(detected.language)}. {error}"
            return TextRoute(detected=detected, refusal=refusal)
        raise

    terms = text.glossaries(source or legs[0].source, target or legs[-1].target) if text.glossaries else ()
    return TextRoute(legs, terms, detected)


def copy_text(text: str, route: TextRoute) -> HypothesesJson:
    """Return a text as its own translation, with a warning if that is for want of a model."""
    warnings = [SentenceWarning("other_language", (0, len(text) - 1))] if route.refusal else []
    return msgspec.json.encode([Hypothesis(text, score=0.0, warnings=warnings)])


def input_tensors(request: TranslationRequest, legs: list[Leg]) -> dict[str, list[bytes]]:
    """Return a model's inputs. An optional one is left out if it is empty, and sent once if all texts share it."""
    encode = msgspec.json.encode
    texts = request.texts
    optional = {
        tensors.CONFIG: [encode(request.config) if request.config else b""],
        tensors.TEXT_CONFIG: [encode({**text.config, **leg._asdict()}) for text, leg in zip(texts, legs, strict=True)],
        tensors.OPTIONS: [encode(text.options) if text.options else b"" for text in texts],
        tensors.TARGET_PREFIX: [text.target_prefix.encode() for text in texts],
        tensors.MODE: [text.mode.encode() for text in texts],
    }

    inputs = {tensors.TEXT.name: [text.text.encode() for text in texts]}
    for tensor, values in optional.items():
        if any(values):
            is_shared = len(set(values)) == 1
            inputs[tensor.name] = values[:1] if is_shared else values
    return inputs
