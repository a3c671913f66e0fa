"""Makes Ctrl-C end a command in one way, whichever library is running at that moment."""

import _thread
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_UNTIL_REPEATED = 0.05


@contextmanager
def interruptible() -> Iterator[None]:
    """Raises `KeyboardInterrupt`, even where a library would lose it or turn it into another error.

    This lasts for the process. After the block, Ctrl-C ends it at once and in silence.
    """
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # as in a background job
        yield
        return
    was_pressed = False

    def press(*_: object) -> None:
        nonlocal was_pressed
        was_pressed = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, press)
    sys.unraisablehook = _repeat_if_lost
    try:
        yield
    except Exception as error:
        if was_pressed:  # a compiled module that was being imported raises ImportError, for one
            raise KeyboardInterrupt from error
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _repeat_if_lost(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python prints and drops what a finaliser or a callback from C raises, and the command would go on."""
    if isinstance(unraisable.exc_value, KeyboardInterrupt):
        from threading import Timer

        Timer(_SECONDS_UNTIL_REPEATED, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)
