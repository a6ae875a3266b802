"""Normalizer and DataFrameNormalizer as subclasses of Interloper's own, which its assets and sources ask for."""

import importlib.util

import interloper

from ._normalizer import FrameMethods, RowMethods


class Normalizer(RowMethods, interloper.Normalizer):
    """interloper.Normalizer, with unnest doing the work."""

    _coerce = interloper.Normalizer._coerce  # It raises Interloper's own NormalizerError.


if importlib.util.find_spec("interloper_pandas"):
    import interloper_pandas

    class DataFrameNormalizer(FrameMethods, Normalizer, interloper_pandas.DataFrameNormalizer):
        """interloper_pandas.DataFrameNormalizer, with unnest doing the work."""
