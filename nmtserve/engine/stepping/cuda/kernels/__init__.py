"""The kernels, in the Triton language, which is OpenAI's compiler and no relation of NVIDIA's server.

Only the compiler's process imports them. Arguments in capitals are constants, and all others are pointers or None.
"""
