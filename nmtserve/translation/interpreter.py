"""Python's settings for the process that has a model's queue."""

import gc
import sys

GIL_SWITCH_SECONDS = 0.001  # a replica that has finished should not wait long for a busy event loop
OBJECTS_PER_COLLECTION = 20_000  # a large request keeps many objects, and makes few cycles


def tune_interpreter() -> None:
    """Tune threads and garbage collection, once the model is loaded.

    With Python's defaults, half of the queue's time goes to collecting garbage.
    """
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    gc.freeze()  # no collection needs to walk the vocabulary again
    gc.set_threshold(OBJECTS_PER_COLLECTION)
