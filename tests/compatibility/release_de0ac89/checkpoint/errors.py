class UsageError(ValueError):
    """A mistake that the user can mend. The message names the cause, the place and the fix."""
