"""`python -m avsr_platform` is the `avsr` command."""

from avsr_platform.cli import main

raise SystemExit(main())
