"""Reads the checkpoint that `sevenn` installs, in a hundredth of the time that Torch would take."""

import pickle
from collections import OrderedDict
from importlib.metadata import distribution
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

_FILE = "sevenn/pretrained_potentials/SevenNet_l3i5/checkpoint_l3i5.pth"


class _Ignored:
    """Stands for every class and function that the file names, so none of them is run."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


class _Unpickler(pickle.Unpickler):
    """Gives each tensor as the name of its file, its first place there, its shape and strides."""

    def find_class(self, module: str, name: str) -> Any:
        if name == "_rebuild_tensor_v2":
            return lambda *arguments: arguments[:4]
        return OrderedDict if name == "OrderedDict" else _Ignored

    def persistent_load(self, stored: Any) -> Any:
        return stored[2]


def read_checkpoint() -> tuple[dict[str, NDArray[np.float32]], dict[int, int]]:
    """Return the parameters by name, and the row that each atomic number has in them."""
    with ZipFile(str(distribution("sevenn").locate_file(_FILE))) as archive:
        folder = archive.namelist()[0].split("/")[0]
        with archive.open(f"{folder}/data.pkl") as file:
            content = _Unpickler(file).load()
        parameters: dict[str, NDArray[np.float32]] = {}
        for name, (key, start, shape, strides) in content["model_state_dict"].items():
            data = archive.read(f"{folder}/data/{key}")
            parameters[name] = np.ndarray(shape, "<f4", data, 4 * start, [4 * s for s in strides])
    return parameters, content["config"]["_type_map"]
