"""Loading a model of our own in a process that a trainer has set up for sharding.

Under FSDP, transformers leaves the weights of most ranks as zeros, for a broadcast that only the
trainer's model gets. Under ZeRO-3 it splits them over the ranks.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from importlib import import_module
from unittest.mock import patch

from .._support.runtime import shared

_LIBRARIES = ("transformers.", "peft.")
_SWITCHES = {"is_fsdp_enabled", "is_deepspeed_zero3_enabled"}

_loading = ContextVar("loading", default=False)


def one_at_a_time() -> AbstractContextManager[object]:
    """Each local judge has a thread, and transformers can be imported or load on only one."""
    return shared("loading", threading.Lock)


@contextmanager
def whole_weights() -> Iterator[None]:
    """Wrap every load of weights, so that it is neither sharded nor left empty.

    The settings behind the switches are left alone, since the trainer's thread may be reading them.
    """
    with one_at_a_time(), ExitStack() as stack:
        import_module("transformers.modeling_utils")
        for name, module in sys.modules.copy().items():
            if name.startswith(_LIBRARIES) and module:
                for switch in _SWITCHES.intersection(vars(module)):
                    ours = _off_while_loading(getattr(module, switch))
                    stack.enter_context(patch.object(module, switch, ours))
        stack.callback(_loading.reset, _loading.set(True))
        yield


def _off_while_loading(is_enabled: Callable[[], bool]) -> Callable[[], bool]:
    return lambda: not _loading.get() and is_enabled()
