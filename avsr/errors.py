"""The exceptions that users see."""


class AvsrError(Exception):
    """A problem with the user's input or surroundings. The message says what is wrong, where, and what to do."""


class ClipError(AvsrError):
    """One recording cannot be used. A batch names it, counts it and goes on."""
