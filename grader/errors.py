"""The one exception that reaches a user as a message."""


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return [str(self)]
