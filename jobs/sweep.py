#!/usr/bin/env python
"""`ray job submit jobs/sweep.py` takes the arguments of `avsr sweep`."""

import sys

from avsr_platform.cli import main

raise SystemExit(main(["sweep", *sys.argv[1:]]))
