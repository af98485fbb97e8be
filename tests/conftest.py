import signal

import pytest

from tests.support import Machine

# A shell makes its background jobs ignore these, which the commands under test would inherit.
for number, handler in (
    (signal.SIGINT, signal.default_int_handler),
    (signal.SIGQUIT, signal.SIG_DFL),
):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, handler)


@pytest.fixture
def machine(tmp_path):
    return Machine.under(tmp_path.resolve())
