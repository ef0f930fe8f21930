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
from nmtserve_frontend.core.concurrency import together
from nmtserve_frontend.core.detection import languages_of
from nmtserve_frontend.core.glossaries import StoredTerms
from nmtserve_frontend.core.routing import Leg, Router

TEXTS_PER_TURN = 32
read_hypotheses = msgspec.json.Decoder(list[Hypothesis]).decode


class OrderedText(NamedTuple):
    text: str
    config: Mapping[str, Any] = {}  # valid Settings
    options: Mapping[str, Any] = {}
    target_prefix: str = ""
    mode: str = ""
    glossaries: StoredTerms | None = None


class Order(NamedTuple):
    texts: Sequence[OrderedText]
    config: dict[str, Any]  # valid Settings
    owner: str  # see tensors.OWNER
    max_batch_size: int | None = None
    timeout: float | None = None
    same_language_is_copied: bool = False  # a detected one always is


class Way(NamedTuple):
    legs: tuple[Leg, ...] = ()  # none for a copy
    terms: tuple[Terms, ...] = ()


class Result(NamedTuple):
    json: bytes | memoryview  # the hypotheses as the model wrote them: most replies need no decoding
    detected: Detection | None

    @property
    def hypotheses(self) -> list[Hypothesis]:
        return read_hypotheses(self.json)


class Service:
    def __init__(self, cluster: Cluster, default_model: str | None) -> None:
        self.cluster = cluster
        self._default_model = default_model
        self._router = Router(cluster.view, default_model)

    def router(self) -> Router:
        if self._router.view is not self.cluster.view:
            self._router = Router(self.cluster.view, self._default_model)
        return self._router

    async def translate(self, order: Order) -> list[Result]:
        limits.check_size(len(order.texts), sum(len(text.text) for text in order.texts))
        try:
            return await asyncio.wait_for(self._translate(order), order.timeout)
        except TimeoutError:
            raise TimedOut(tensors.TIMED_OUT) from None

    async def _translate(self, order: Order) -> list[Result]:
        routes, detections, foreign = await self._routes(order)
        results = await self._by_model(order, routes)
        for index in foreign:
            text = order.texts[index].text
            warning = SentenceWarning("other_language", (0, len(text) - 1))
            results[index] = msgspec.json.encode([Hypothesis(text, 0.0, warnings=[warning])])
        return list(map(Result, results, detections))

    async def _routes(self, order: Order) -> tuple[list[Way], list[Detection | None], list[int]]:
        """Each text's way and its detected language. Then those that no model reads."""
        router = self.router()
        routes: list[Way] = []
        detections: list[Detection | None] = []
        foreign: list[int] = []
        refusal, has_other_words = None, False
        for index, text in enumerate(order.texts):
            if index % TEXTS_PER_TURN == TEXTS_PER_TURN - 1:
                await asyncio.sleep(0)
            model, source, target = (
                text.config.get(key) or order.config.get(key) for key in ("model", "source", "target")
            )
            detected = None
            if source and source.lower() == AUTO:
                detected = languages_of(text.text, router.sources(model))[0]
                source, target = detected.language, target or router.description(model).target
            detections.append(detected)
            may_copy = source and target and (detected or order.same_language_is_copied)
            is_copied = may_copy and closest(source, (target,)) and closest(source, router.languages(model))
            try:
                legs = () if is_copied else router.route(model, source, target)
                has_other_words = has_other_words or any(map(str.isalpha, text.text))
            except InvalidInput as error:
                if not (detected and closest(target, router.languages(model))):
                    raise
                refusal = refusal or InvalidInput(
                    f"The text was found to be in {english_name(detected.language)}. {error}"
                )
                legs = ()
                foreign.append(index)
            stored = text.glossaries if legs else None
            routes.append(Way(legs, stored(source or legs[0].source, target or legs[-1].target) if stored else ()))
        if refusal and not has_other_words:
            raise refusal
        return routes, detections, foreign

    async def _by_model(self, order: Order, routes: list[Way]) -> list[bytes | memoryview]:
        groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, (legs, terms) in enumerate(routes):
            groups[(*[leg.model for leg in legs], *[each.name for each in terms])].append(index)
        if len(groups) == 1:
            return list(await self._along(order, routes))
        answers = await together(
            self._along(order._replace(texts=[order.texts[n] for n in indices]), [routes[n] for n in indices])
            for indices in groups.values()
        )
        by_index = {
            n: json
            for group, answer in zip(groups.values(), answers, strict=True)
            for n, json in zip(group, answer, strict=True)
        }
        return [by_index[index] for index in range(len(routes))]

    async def _along(self, order: Order, routes: list[Way]) -> Sequence[bytes | memoryview]:
        """Translate texts whose routes pass through the same models, with the same stored terms."""
        legs, terms = routes[0]
        if not legs:
            return [msgspec.json.encode([Hypothesis(text.text, 0.0)]) for text in order.texts]
        firsts = [way.legs[0] for way in routes]
        if len(legs) == 1:
            return await self._infer(order, firsts, terms)

        outward = [OrderedText(text.text, pivot.first_config(text.config)) for text in order.texts]
        answers = await self._infer(
            order._replace(texts=outward, config=pivot.first_config(order.config)), firsts, terms
        )
        halfway = [pivot.read_lazily(answer)[0] for answer in answers]
        onward = [
            text._replace(text=middle.text, config=pivot.second_config(text.config))
            for text, middle in zip(order.texts, halfway, strict=True)
        ]
        answers = await self._infer(
            order._replace(texts=onward, config=pivot.second_config(order.config)),
            [way.legs[1] for way in routes],
            [*map(pivot.second_terms, terms)],
        )
        stages = zip(order.texts, halfway, answers, strict=True)
        return [await pivot.compose(text.text, middle, answer) for text, middle, answer in stages]

    async def _infer(self, order: Order, legs: list[Leg], terms: Sequence[Terms]) -> Sequence[bytes | memoryview]:
        encode, texts = msgspec.json.encode, order.texts
        columns = {
            tensors.CONFIG: [encode(order.config) if order.config else b""],
            tensors.TEXT_CONFIG: [
                encode({**text.config, **leg._asdict()}) for text, leg in zip(texts, legs, strict=True)
            ],
            tensors.OPTIONS: [encode(text.options) if text.options else b"" for text in texts],
            tensors.TARGET_PREFIX: [text.target_prefix.encode() for text in texts],
            tensors.MODE: [text.mode.encode() for text in texts],
        }
        inputs = {tensors.TEXT.name: [text.text.encode() for text in texts]} | {
            tensor.name: values[:1] if len(set(values)) == 1 else values
            for tensor, values in columns.items()
            if any(values)
        }
        given = {tensors.MAX_BATCH_SIZE: order.max_batch_size, tensors.OWNER: order.owner}
        parameters = {name: value for name, value in given.items() if value}
        outputs = await self.cluster.infer(
            Inference(legs[0].model, inputs, parameters=parameters, timeout=order.timeout, terms=terms)
        )
        return outputs[tensors.HYPOTHESES.name]
