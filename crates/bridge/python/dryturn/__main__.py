"""`python -m dryturn MODULE:NAME` holds one conversation with that agent.

With further arguments, which only dryturn gives, it is a server that forks for each conversation.
"""

import sys

from ._host import serve
from ._warm.places import Places

target = sys.argv[1]
if len(sys.argv) == 2:
    serve(target, Places(target))
else:
    from ._warm.server import fork_runs

    namespace, *per_run = sys.argv[2:]
    del sys.argv[2:]
    fork_runs(target, namespace, per_run, serve)
