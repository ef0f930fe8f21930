"""Fits a screen for the output layer to the model's own states, and keeps it for the languages that it is proved on."""

import random
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nmtserve.config.model import ModelConfig
from nmtserve.engine.model_file import SCREEN_FILE
from nmtserve.engine.stepping.arrays import Floats, padded
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.stepping.model.screen import CANDIDATES, MOST_TOKENS, Screen, write_screen
from nmtserve.models.probe.trial import Trial

FEWEST_TOKENS = 8192  # a smaller output layer costs little
MOST_TARGETS = 4  # of a model with more, only the default pair is tried
RANK_SHARE = 4  # the screen has this many times fewer inputs than the layer
FITTING_SENTENCES = 180  # in all
PROVING_SENTENCES = 30  # for each language
WORDS_PER_NAME = 3
MOST_MISSED = 0.01  # of the best tokens; these sentences are harder than real ones
RIDGE = 0.001  # of the mean variance; it covers the directions that the sentences missed
TOKENS_AT_ONCE = 8192


class OutputRows(NamedTuple):
    """The output layer's rows for a run of tokens. The whole layer is never in memory as floats."""

    tokens: slice
    stored: NDArray[Any]
    scales: NDArray[Any]

    def as_floats(self) -> Floats:
        weights: Floats = self.stored.astype(np.float32) * self.scales[:, None].astype(np.float32)
        return weights


def add_screen(trial: Trial) -> list[str]:
    """Write a screen beside the weights if it works for some target languages, and return those."""
    (trial.weights / SCREEN_FILE).unlink(missing_ok=True)  # that came with a converted model
    model = trial.stepping_model()
    if model is None or not trial.has_native_sentences:
        return []
    if not FEWEST_TOKENS <= model.tokens.target_count <= MOST_TOKENS:
        return []

    fitting_states, proving_states = collect_states(trial, targets_to_try(trial.config))
    screen = fit_screen(model, fitting_states)
    proved = [target for target, states in proving_states.items() if missed_share(screen, model, states) <= MOST_MISSED]
    if proved:
        pairs = frozenset((trial.config.source, target) for target in proved)
        write_screen(screen._replace(pairs=pairs), model)
    return proved


def targets_to_try(config: ModelConfig) -> list[str]:
    targets = [target for target in config.languages.targets if target != config.source]
    return targets if len(targets) <= MOST_TARGETS else [config.target]


def collect_states(trial: Trial, targets: list[str]) -> tuple[Floats, dict[str, Floats]]:
    """Return the decoder's states to fit a screen on, and for each target language others to prove it on."""
    rng = random.Random(0)
    words = source_words(trial)

    def phrase() -> str:
        return " ".join(rng.choices(words, k=WORDS_PER_NAME))

    def sentences(count: int) -> list[str]:
        # The probe's sentences give grammar, and random words in place of their names cover the vocabulary.
        return [rng.choice(trial.templates).format(phrase(), phrase()) for _ in range(count)]

    fitting = []
    proving = {}
    for target in targets:
        frame = trial.codec.frame(replace(trial.config, target=target))
        fitting.append(trial.final_states(sentences(FITTING_SENTENCES // len(targets)), frame))
        proving[target] = trial.final_states(sentences(PROVING_SENTENCES), frame)
    return np.concatenate(fitting), proving


def source_words(trial: Trial) -> list[str]:
    """Return the text of each source token that has only letters and digits."""
    tokenizer = trial.codec.source
    texts = (tokenizer.decode([token], offsets=False).text.strip() for token in trial.codec.source_vocabulary.tokens)
    return [text for text in texts if text.isalnum()]


def read_output_layer(model: ModelDescription) -> list[OutputRows]:
    stored = model.file.read(model.projection.name)
    runs = [slice(first, first + TOKENS_AT_ONCE) for first in range(0, len(stored), TOKENS_AT_ONCE)]
    return [OutputRows(tokens, stored[tokens], model.projection.scales[tokens]) for tokens in runs]


def fit_screen(model: ModelDescription, states: Floats) -> Screen:
    """Find the directions of the states in which the logits vary most. A shift of all logits is no variation."""
    width = model.width.size
    layer = read_output_layer(model)
    mean_row, gram = centred_gram(model, layer)
    colouring, whitening = colouring_and_whitening(states)

    # Among whitened states all directions are equally likely, so the strongest are the ones to keep.
    strengths, directions = np.linalg.eigh(colouring.T @ gram @ colouring)
    rank = min(padded(width // RANK_SHARE), width)
    directions = directions[:, -rank:]
    balance = strengths[-rank:] ** 0.25  # so that int8 suits both factors

    reduction = (whitening @ directions * balance).T.astype(np.float32)
    inverse = (colouring @ directions / balance).astype(np.float32)
    expansion = np.concatenate([(rows.as_floats() - mean_row) @ inverse for rows in layer])
    return Screen(reduction, expansion, frozenset())


def centred_gram(model: ModelDescription, layer: list[OutputRows]) -> tuple[Floats, NDArray[np.float64]]:
    """Return the output layer's mean row, and the Gram matrix of the rows once that is subtracted."""
    width = model.width.size
    gram = np.zeros((width, width))
    row_sum = np.zeros(width)
    for rows in layer:
        weights = rows.as_floats()
        gram += weights.T @ weights
        row_sum += weights.sum(axis=0)
    mean_row = row_sum / model.tokens.target_count
    gram -= np.outer(row_sum, mean_row)
    return mean_row.astype(np.float32), gram


def colouring_and_whitening(states: Floats) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the matrices from white noise to vectors with the states' second moments, and back."""
    count, width = states.shape
    moments = (states.T @ states).astype(float) / count
    ridge = np.eye(width) * RIDGE * np.trace(moments) / width
    variances, axes = np.linalg.eigh(moments + ridge)
    return axes * variances**0.5, axes * variances**-0.5


def missed_share(screen: Screen, model: ModelDescription, states: Floats) -> float:
    """Return the share of the states whose best token is not among their candidates."""
    layer = read_output_layer(model)
    biases = model.projection.biases
    best_tokens = find_best_tokens(layer, biases, states)

    reduced = states @ screen.reduction.T
    estimates_of_best = np.sum(reduced * screen.expansion[best_tokens], axis=1) + biases[best_tokens]
    ranks_of_best = np.zeros(len(states), int)
    for rows in layer:
        estimates = reduced @ screen.expansion[rows.tokens].T + biases[rows.tokens]
        ranks_of_best += np.count_nonzero(estimates > estimates_of_best[:, None], axis=1)
    return float(np.mean(ranks_of_best >= CANDIDATES))


def find_best_tokens(layer: list[OutputRows], biases: Floats, states: Floats) -> NDArray[np.int_]:
    """Return each state's best token by the exact logits."""
    best_logits = np.full(len(states), -np.inf)
    best_tokens = np.zeros(len(states), int)
    for rows in layer:
        logits = states @ rows.as_floats().T + biases[rows.tokens]
        top_tokens = rows.tokens.start + logits.argmax(axis=1)
        top_logits = logits.max(axis=1)
        best_tokens = np.where(top_logits > best_logits, top_tokens, best_tokens)
        best_logits = np.maximum(best_logits, top_logits)
    return best_tokens
