"""Running a function as a CUDA graph, which spares the launch of each of its many small kernels."""

from collections.abc import Callable

import torch

_WARM_UP_CALLS = 2  # These make the constants, the optimiser's state and the libraries' workspaces.


class Replayed:
    """Each call does the work of `function` once, on the present CUDA device.

    The function must keep to the same tensors and shapes, read no tensor's value, and copy nothing from the host.
    """

    def __init__(self, function: Callable[[], None]) -> None:
        self._function = function
        self._calls = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= _WARM_UP_CALLS:
            side_stream = torch.cuda.Stream()
            side_stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side_stream):
                self._function()
            torch.cuda.current_stream().wait_stream(side_stream)
            return

        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph):  # Capturing runs nothing.
                self._function()
        self._graph.replay()
