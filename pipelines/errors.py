"""Failures that a user can mend. Each prints as one message and sets the exit code."""


class WhybeamError(Exception):
    """A job failed. The message names the cause and the mend."""

    exit_code = 1


class UsageError(WhybeamError):
    """Wrong usage, or input that cannot be used."""

    exit_code = 2


class LockedError(WhybeamError):
    """Another run holds the output."""

    exit_code = 3


class ThresholdError(WhybeamError):
    """The job stopped at a threshold and published nothing."""

    exit_code = 4
