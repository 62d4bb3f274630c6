"""Runs the worker from this folder, in an environment that holds only the dependencies."""

import sys
from pathlib import Path

DAMAGED = 3  # tells worker.ts to make the environment again

sys.path.insert(0, str(Path(__file__).parent / "src"))
try:
    from webtools.frontends.worker import main

    main()
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit(DAMAGED)
