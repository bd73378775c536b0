"""Write netCDF. HDF5 crashes the process if a write fails under it, so it must never see a failure."""

import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import xarray as xr


class _UnfailingFile(io.RawIOBase):
    """On a full disk it goes on in memory, and keeps the error for later."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.error: OSError | None = None

    def _changed(self, method: str, argument: Any) -> int:
        position = self._file.tell()
        try:
            return int(getattr(self._file, method)(argument))
        except OSError as error:
            self.error, self._file = error, io.BytesIO(Path(self._file.name).read_bytes())
            self._file.seek(position)
            return self._changed(method, argument)

    def write(self, data: Any) -> int:
        whole, written = memoryview(data).cast("B"), 0
        while written < len(whole):
            written += self._changed("write", whole[written:])
        return written

    def truncate(self, size: int | None = None) -> int:
        return self._changed("truncate", size)

    def readinto(self, buffer: Any) -> int:
        return int(self._file.readinto(buffer))

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))


def _checksums(group: xr.Dataset) -> dict[Any, Any]:
    """HDF5 then refuses to read numbers that have been damaged."""
    numbers = (name for name, each in group.variables.items() if each.dtype.kind in "biuf" and each.ndim and each.size)
    return {name: {"fletcher32": True} for name in numbers}


def write_netcdf(content: xr.Dataset | xr.DataTree, file: Any) -> None:
    """To an empty binary file that is open to read and write."""
    encoding: dict[Any, Any] = (
        {node.path: _checksums(node.to_dataset(inherit=False)) for node in content.subtree}
        if isinstance(content, xr.DataTree)
        else _checksums(content)
    )
    unfailing = _UnfailingFile(file.raw)
    with ThreadPoolExecutor(1) as writer:  # Ctrl-C reaches only the main thread, and so cannot fail a write either
        writer.submit(content.to_netcdf, unfailing, engine="h5netcdf", encoding=encoding).result()
    if unfailing.error:
        raise unfailing.error
