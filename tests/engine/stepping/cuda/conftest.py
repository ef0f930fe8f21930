from contextlib import ExitStack

import pytest

from nmtserve.engine.driver import Gpu
from nmtserve.engine.stepping.cuda.network import CudaNetwork
from tests.engine.stepping.cuda.interpreter import Interpreter
from tests.engine.stepping.decoding import describe


@pytest.fixture(params=["interpreter", pytest.param("gpu", marks=pytest.mark.gpu)])
def load(request):
    """Return a function that loads weights into the CUDA network: in the interpreter, and on a GPU if there is one."""

    def load_network(weights, max_length=160):
        model = describe(weights, max_length)
        if request.param == "gpu":
            network = CudaNetwork(model, Gpu(0))
        else:
            interpreter = Interpreter()
            network = CudaNetwork(model, interpreter, graphs=interpreter)
        cleanup.callback(network.close)
        return network

    with ExitStack() as cleanup:
        yield load_network
