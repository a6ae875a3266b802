"""What a call raises, and what it warns of."""


class Error(Exception):
    """The base of unnest's exceptions. The attributes are set where the fault has a place in the input."""

    file: str | None = None
    """The name of the input, which is "data" for values in memory."""
    line: int | None = None
    """The line, from 1. For input without lines it is the number of the record."""
    column: int | None = None
    """The byte of the line, from 1."""
    path: str | None = None
    """The place inside the record, such as items[2].price."""


class UsageError(Error, ValueError):
    """A fault in the options, the spec or the schema."""


class RecordError(Error, ValueError):
    """A record that cannot be read, or that does not fit its schema."""


class NormalizerError(Error, TypeError):
    """Data of a type that cannot be normalized. A Normalizer raises it for bad records too."""


class ConflictError(Error):
    """Another run got to the destination first. Nothing was committed, so the call can be repeated."""


class ChildError(Error):
    """The child process could not be started, or ended in the middle of a call."""


class Note(UserWarning):
    """Something that a run has renamed, dropped or replaced."""

    kind = ""
    """A stable word for it, such as "name_collision"."""
