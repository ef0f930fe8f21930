import ctypes
import signal

PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    """For a new process. It also stops blocking the signals that its parent blocks."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
