"""`python -m dryturn MODULE:NAME` holds one conversation with that agent."""

import sys

from ._host import serve

serve(sys.argv[1])
