from nmtserve.triton.model import TritonPythonModel  # noqa: F401
