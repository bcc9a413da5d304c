"""Keep secrets out of what is logged."""

import os
import re

SECRET_NAME = re.compile(r"secret|password|passwd|token|credential|access_?key|api_?key", re.IGNORECASE)
SHORTEST_SECRET = 8
"""A shorter value, such as the `true` of a switch, would be found in harmless text."""
HIDDEN = "[hidden]"


def redact(text: str) -> str:
    """Drop the user, password and query from addresses, and hide the values of secret environment variables."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    text = re.sub(r"(://[^\s?]+)\?[^\s\"']+", r"\1", text)
    for name, value in os.environ.items():
        if len(value) >= SHORTEST_SECRET and SECRET_NAME.search(name) and not name.endswith(("_PATH", "_FILE")):
            text = text.replace(value, HIDDEN)
    return text
