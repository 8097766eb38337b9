"""Arrays that are written by appending and read through a memory map."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def append_array(path: Path, values: NDArray[Any], dtype: str) -> None:
    with path.open("ab") as file:
        file.write(np.ascontiguousarray(values, dtype).data)


def map_array(path: Path, dtype: str) -> NDArray[Any]:
    # A plain view: the memmap class adds microseconds to every look-up.
    return np.asarray(np.memmap(path, dtype, mode="r")) if path.stat().st_size else np.empty(0, dtype)


def map_table(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
