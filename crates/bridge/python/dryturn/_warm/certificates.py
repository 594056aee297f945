"""Reading trusted certificates only for a client that makes a TLS connection.

An HTTP client reads them when it is made, which takes about 20 ms. dryturn's endpoints have no TLS.
"""

import functools
import os
import ssl
import threading
from collections.abc import Callable
from typing import Any

from .places import Places

# The methods of a context whose outcome depends on what it trusts.
USES = ("_wrap_socket", "_wrap_bio", "get_ca_certs", "cert_store_stats", "load_cert_chain")
PENDING = "_dryturn_unread_certificates"


def read_on_first_use(places: Places) -> None:
    """Puts off reading a file that is sure to be there later: a library's, or the system's."""
    load = ssl.SSLContext.load_verify_locations
    system = ssl.get_default_verify_paths()
    of_the_system = (system.cafile, system.capath, system.openssl_cafile, system.openssl_capath)
    lock = threading.RLock()

    def read_pending(context: ssl.SSLContext) -> None:
        with lock:
            for cafile, capath in vars(context).pop(PENDING, []):
                load(context, cafile, capath)

    def is_fixed(path: object) -> bool:
        if not isinstance(path, str) or not os.path.exists(path):
            return False
        return path in of_the_system or places.is_file_of_a_library(path)

    @functools.wraps(load)
    def load_later(context: ssl.SSLContext, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if is_fixed(cafile) and (capath is None or is_fixed(capath)) and cadata is None:
            vars(context).setdefault(PENDING, []).append((cafile, capath))
        else:
            load(context, cafile, capath, cadata)

    def after_reading(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def use(context: ssl.SSLContext, *args: Any, **kwargs: Any) -> Any:
            read_pending(context)
            return method(context, *args, **kwargs)

        return use

    ssl.SSLContext.load_verify_locations = load_later  # type: ignore[method-assign,assignment]
    for name in USES:
        setattr(ssl.SSLContext, name, after_reading(getattr(ssl.SSLContext, name)))
