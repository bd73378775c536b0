"""What koshima needs when it runs inside R."""

import sys

import pandas as pd


def keep_frames_whole() -> None:
    """By default reticulate garbles text that pandas keeps in Arrow's form, and turns a logical NA into FALSE."""
    pd.options.mode.string_storage = "python"
    session = getattr(sys.modules["__main__"], "r", None)
    if type(session).__name__ == "R":  # the user's own Python code may have taken the name
        session["options(reticulate.pandas_use_nullable_dtypes = TRUE)"]  # type: ignore[index]
