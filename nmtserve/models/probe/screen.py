"""Fits a screen for the output layer to the model's own states, and keeps it for the languages that it is proved on."""

import random
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nmtserve.engine.model_file import SCREEN_FILE
from nmtserve.engine.stepping.arrays import Floats, padded
from nmtserve.engine.stepping.model.description import Model
from nmtserve.engine.stepping.model.screen import CANDIDATES, MOST_TOKENS, Screen, write_screen
from nmtserve.models.probe.trial import Trial

FEWEST_TOKENS = 8192  # a smaller output layer costs little
MOST_TARGETS = 4  # of a model with more, only the default pair is tried
RANK_SHARE = 4  # the screen has this many times fewer inputs than the layer
FITTING_SENTENCES, PROVING_SENTENCES = 180, 30  # in all, and for each language
MOST_MISSED = 0.01  # of the best tokens; these sentences are harder than real ones
RIDGE = 0.001  # of the mean variance; it covers the directions that the sentences missed
TOKENS_AT_ONCE = 8192


def add_screen(trial: Trial) -> list[str]:
    """Write a screen beside the weights if it works for some target languages, and return those."""
    (trial.weights / SCREEN_FILE).unlink(missing_ok=True)  # that came with a converted model
    config, model = trial.config, trial.stepping_model()
    if model is None or not trial.is_native or not FEWEST_TOKENS <= model.tokens.target_count <= MOST_TOKENS:
        return []
    targets = [target for target in config.languages.targets if target != config.source]
    targets = targets if len(targets) <= MOST_TARGETS else [config.target]
    chance, words = random.Random(0), source_words(trial)
    fitting, proving = [], {}
    for target in targets:
        frame = trial.codec.frame(replace(config, target=target))
        fitting.append(trial.states(sentences(trial, words, FITTING_SENTENCES // len(targets), chance), frame))
        proving[target] = trial.states(sentences(trial, words, PROVING_SENTENCES, chance), frame)
    screen = fit(model, np.concatenate(fitting))
    proved = [target for target, states in proving.items() if missed_share(screen, model, states) <= MOST_MISSED]
    if proved:
        write_screen(screen._replace(pairs=frozenset((config.source, target) for target in proved)), model)
    return proved


def source_words(trial: Trial) -> list[str]:
    spelled = (trial.codec.source.decode([token], offsets=False).text for token in trial.codec.source_vocabulary.tokens)
    return [word for word in map(str.strip, spelled) if word.isalnum()]


def sentences(trial: Trial, words: list[str], count: int, chance: random.Random) -> list[str]:
    """The probe's sentences give grammar, and random words in place of their names cover the vocabulary."""

    def phrase() -> str:
        return " ".join(chance.choices(words, k=3))

    return [chance.choice(trial.templates).format(phrase(), phrase()) for _ in range(count)]


def weights_in_parts(model: Model) -> list[tuple[slice, NDArray[Any]]]:
    stored = model.file.read(model.projection.name)
    parts = [slice(first, first + TOKENS_AT_ONCE) for first in range(0, len(stored), TOKENS_AT_ONCE)]
    return [(part, stored[part]) for part in parts]


def as_floats(model: Model, part: slice, stored: NDArray[Any]) -> Floats:
    weights: Floats = stored.astype(np.float32) * model.projection.scales[part, None].astype(np.float32)
    return weights


def fit(model: Model, states: Floats) -> Screen:
    """Find the directions of the states in which the logits vary most. A shift of all logits is no variation."""
    width, parts = model.width.size, weights_in_parts(model)
    gram, sums = np.zeros((width, width)), np.zeros(width)
    for part in parts:
        weights = as_floats(model, *part)
        gram += weights.T @ weights
        sums += weights.sum(axis=0)
    mean = sums / model.tokens.target_count
    gram -= np.outer(sums, mean)

    moments = (states.T @ states).astype(float) / len(states)
    variances, axes = np.linalg.eigh(moments + np.eye(width) * RIDGE * np.trace(moments) / width)
    colouring, whitening = axes * variances**0.5, axes * variances**-0.5
    strengths, directions = np.linalg.eigh(colouring.T @ gram @ colouring)
    rank = min(padded(width // RANK_SHARE), width)
    directions, balance = directions[:, -rank:], strengths[-rank:] ** 0.25  # so that int8 suits both factors
    reduction = (whitening @ directions * balance).T.astype(np.float32)
    inverse, centre = (colouring @ directions / balance).astype(np.float32), mean.astype(np.float32)
    expansion = np.concatenate([(as_floats(model, *part) - centre) @ inverse for part in parts])
    return Screen(reduction, expansion, frozenset())


def missed_share(screen: Screen, model: Model, states: Floats) -> float:
    """Return the share of the states whose best token is not among their candidates."""
    biases, everyone = model.projection.biases, np.arange(len(states))
    best_logits, best_tokens = np.full(len(states), -np.inf), np.zeros(len(states), int)
    for part, stored in weights_in_parts(model):
        logits = states @ as_floats(model, part, stored).T + biases[part]
        winners = logits.argmax(axis=1)
        best_tokens = np.where(logits[everyone, winners] > best_logits, part.start + winners, best_tokens)
        best_logits = np.maximum(best_logits, logits[everyone, winners])

    reduced = states @ screen.reduction.T
    guesses = np.sum(reduced * screen.expansion[best_tokens], axis=1) + biases[best_tokens]
    ranks = np.zeros(len(states), int)
    for part, _ in weights_in_parts(model):
        ranks += np.sum(reduced @ screen.expansion[part].T + biases[part] > guesses[:, None], axis=1)
    return float(np.mean(ranks >= CANDIDATES))
