"""Python in a process whose resources are capped."""

import os
import subprocess
import sys

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses ulimit and signals")


def start(*arguments, caps=(), **environment):
    """Each of `caps` is a flag of ulimit with its value."""
    script = "".join(f"ulimit {cap} && " for cap in caps) + 'exec "$@"'
    return subprocess.Popen(
        ["sh", "-c", script, "sh", sys.executable, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
    )  # fmt: skip
