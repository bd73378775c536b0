"""What koshima needs when it runs inside R."""

import functools
import sys
from typing import Any

import pandas as pd

from koshima.errors import InputError

# Reticulate turns a logical NA into FALSE, and fails on the other two. Its option for nullable columns would also
# mend the first, but would change every frame that the user's other code converts.
_MEND_COLUMNS = """
suppressMessages(trace("r_to_py.data.frame", where = asNamespace("reticulate"), print = FALSE, tracer = quote({
  for (at in seq_along(x)) {
    if (is.matrix(x[[at]]) && ncol(x[[at]]) == 1) x[[at]] <- as.vector(x[[at]])
    if (is.logical(x[[at]]) && anyNA(x[[at]])) x[[at]] <- as.numeric(x[[at]])
    if (inherits(x[[at]], "Date") && anyNA(x[[at]])) x[[at]] <- as.character(x[[at]])
  }
})))
"""


@functools.cache
def mend_frames_from_r() -> bool:
    """Inside R, see to it that they arrive whole. False if R is out of reach, so that they may not."""
    if "rpycall" not in sys.modules:
        return True
    pd.options.mode.string_storage = "python"  # reticulate garbles text that pandas keeps in Arrow's form
    session: Any = getattr(sys.modules["__main__"], "r", None)
    return type(session).__name__ == "R" and bool(session[_MEND_COLUMNS])


def refuse_lost_gaps(frame: pd.DataFrame) -> None:
    if not mend_frames_from_r():
        for name in frame.columns[frame.dtypes == "bool"]:
            raise InputError(
                f"The data frame's column {name!r} is logical, so reticulate has turned any NA in it into FALSE. "
                "Convert it with as.numeric, or import koshima before any Python code makes a variable named r."
            )
