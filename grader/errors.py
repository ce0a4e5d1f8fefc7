"""The one exception that reaches a user as a message."""


class Problem(Exception):
    """Something that the user can put right. The message says what, and how."""
