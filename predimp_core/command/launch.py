"""Start the dashboard, from a checkout or from an installed wheel."""

import socket
from collections.abc import Callable, Sequence

from predimp_core.data.samples import APP_ROOT
from predimp_core.errors import PredimpError

LOOPBACK = "127.0.0.1"
_EVERY_INTERFACE = ("0.0.0.0", "::")


def streamlit_arguments(
    host: str, port: int | None, browser: bool, other_names: Sequence[str]
) -> list[str]:
    names = [LOOPBACK, "localhost", *other_names]
    names.append(socket.gethostname() if host in _EVERY_INTERFACE else host)
    options = [
        ("server.address", host),
        ("server.headless", str(not browser).lower()),
        ("browser.serverAddress", "localhost" if host in _EVERY_INTERFACE else host),
        *(("server.allowedHosts", name) for name in dict.fromkeys(names)),
    ]
    if port is not None:
        if not 0 < port < 65536:
            raise PredimpError(f"The port must lie between 1 and 65535, not {port}.")
        options.append(("server.port", str(port)))
    return ["run", str(APP_ROOT / "app.py"), *(f"--{name}={value}" for name, value in options)]


def serve(host: str, port: int | None, browser: bool, other_names: Sequence[str]) -> None:
    _run(streamlit_arguments(host, port, browser, other_names))


def serve_privately(announce: Callable[[str], None]) -> None:
    """On loopback, at a port that the system picks. `announce` gets the address once it answers.

    At a fixed port, a tab left open would come back to whoever ran predimp there next.
    """
    from streamlit.web import bootstrap
    from streamlit.web.server.server_util import get_url

    vars(bootstrap).update(_print_url=lambda _: announce(get_url(LOOPBACK)))
    quiet = ["--logger.hideWelcomeMessage=true", "--logger.level=warning"]
    _run([*streamlit_arguments(LOOPBACK, None, False, []), "--server.port=0", *quiet])


def _run(arguments: list[str]) -> None:
    from streamlit import net_util
    from streamlit.web.cli import main

    from predimp_core.ui.memory import use_one_heap

    use_one_heap()
    # Faced with a foreign origin, Streamlit would ask outside hosts for this machine's addresses.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    main(arguments, prog_name="predimp")
