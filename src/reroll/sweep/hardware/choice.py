"""Choosing where sweeps run."""

from importlib.util import find_spec

from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.sweep.hardware.threads import MAX_THREADS, Threads


def open_hardware(
    threads: int | None, cluster: str | None = None, device: str = "cpu", takes_all: bool = True
) -> Threads:
    """Open the hardware to sweep on. The caller must close it. Without `takes_all`, short sweeps avoid the cluster."""
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise RerollError(f"The number of threads must be from 1 to {MAX_THREADS}.")
    if device.lower() not in ("cpu", "cuda"):
        raise RerollError(f'The device is cpu or cuda, and not "{shorten(device)}".')
    if cluster is not None:
        if device.lower() != "cpu":
            raise RerollError(
                f"A cluster's workers use their processors. Give {option('cluster')} or {option('device')} cuda, "
                "not both."
            )
        _need("cluster", "distributed", f"{option('cluster')} needs Dask")
        from reroll.sweep.hardware.cluster import Cluster

        return Cluster(cluster, threads, takes_all)
    if device.lower() == "cuda":
        _need("cuda", "cuda.bindings", f"{option('device')} cuda needs NVIDIA's bindings")
        from reroll.sweep.hardware.gpu import Gpu

        return Gpu(threads)
    return Threads(threads)


def _need(extra: str, module: str, reason: str) -> None:
    """Raise RerollError, with the command that installs the extra, unless the module can be imported."""
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise RerollError(
            f'{reason}, from the extra "{extra}". In Reroll\'s folder: python -m pip install ".[{extra}]"'
        )
