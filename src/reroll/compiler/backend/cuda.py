"""Loading and launching kernels through NVIDIA's driver API."""

import ctypes
from collections.abc import Callable
from typing import Any

from cuda.bindings import driver

from reroll.arithmetic import ceil_div
from reroll.compiler.backend.ptx import HEAD_WORDS, MAX_EXHAUSTED, ROOM, GpuKernel
from reroll.compiler.backend.sieve import Sifted
from reroll.errors import RerollError
from reroll.options import option

BLOCK_THREADS = 128
_FULL_GRID = 4096  # blocks that keep a GPU full; a launch has more only once each thread has its share of seeds
SEEDS_A_THREAD = 64  # where there are enough to keep the GPU full
_BUFFER_SLOTS = 4  # the most buffers that a kernel reads
_SHRINK_IF_EXHAUSTED = 16  # a launch that ended early is tried again with this many times fewer seeds
MAX_LANES = 2**31  # in one launch: an offset and the stride then add up within 32 bits


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a function of the driver and return its result, or raise RerollError if it failed."""
    status, *results = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RerollError(
            f"The GPU failed, with {status.name} in {function.__name__}. Search with {option('device')} cpu."
        )
    return results[0] if results else None


class Device:
    """The first GPU. CUDA_VISIBLE_DEVICES says which that is."""

    def __init__(self) -> None:
        try:
            _call(driver.cuInit, 0)
            self._handle = _call(driver.cuDeviceGet, 0)
        except (RerollError, RuntimeError, OSError):  # the bindings raise where there is no driver
            raise RerollError(
                "No NVIDIA GPU with a working driver was found. Check `nvidia-smi`, "
                f"or search with {option('device')} cpu."
            ) from None
        self._context = _call(driver.cuDevicePrimaryCtxRetain, self._handle)
        self._memory: list[object] = []
        self._modules: list[object] = []

    def enter(self) -> None:
        """Each thread must call this before it uses the GPU."""
        _call(driver.cuCtxSetCurrent, self._context)

    def upload(self, data: Any) -> int:
        """Copies a ctypes array, and returns its address on the GPU."""
        self.enter()
        self._memory.append(address := _call(driver.cuMemAlloc, ctypes.sizeof(data)))
        _call(driver.cuMemcpyHtoD, address, ctypes.addressof(data), ctypes.sizeof(data))
        return int(address)

    def load(self, ptx: str, name: str) -> object:
        """Load a module of PTX, and return the driver's handle of the kernel with this name."""
        self.enter()
        text = ctypes.create_string_buffer(ptx.encode())
        self._modules.append(module := _call(driver.cuModuleLoadData, ctypes.addressof(text)))
        return _call(driver.cuModuleGetFunction, module, name.encode())

    def launch(self, function: object, lanes: int, *arguments: Any) -> None:
        """Start a kernel on ctypes arguments, and do not wait. There may be fewer threads than lanes: it must loop."""
        blocks = ceil_div(lanes, BLOCK_THREADS)
        blocks = max(min(blocks, _FULL_GRID), blocks // SEEDS_A_THREAD)
        pointers = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        _call(driver.cuLaunchKernel, function, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, 0, ctypes.addressof(pointers), 0)

    def read(self, address: int, count: int) -> list[int]:
        """Read 64-bit words from the GPU, once the last launch has finished."""
        words = (ctypes.c_uint64 * count)()
        if count:
            _call(driver.cuMemcpyDtoH, ctypes.addressof(words), address, 8 * count)
        return words[:]

    def clear(self, address: int, count: int) -> None:
        """Set `count` 64-bit words on the GPU to 0."""
        _call(driver.cuMemsetD8, address, 0, 8 * count)

    def release(self) -> None:
        """Free all memory and kernels."""
        driver.cuCtxSetCurrent(self._context)
        while self._memory:
            driver.cuMemFree(self._memory.pop())
        while self._modules:
            driver.cuModuleUnload(self._modules.pop())

    def close(self) -> None:
        self.release()
        driver.cuDevicePrimaryCtxRelease(self._handle)


class DeviceSieve:
    """Does the work of a `Sieve` on the GPU. `buffers` maps each slot to an address in the GPU's memory."""

    def __init__(self, device: Device, kernel: GpuKernel, buffers: dict[int, int]) -> None:
        self._device = device
        self._function = device.load(kernel.ptx(), "sift")
        self._buffers = device.upload(
            (ctypes.c_uint64 * _BUFFER_SLOTS)(*(buffers.get(slot, 0) for slot in range(_BUFFER_SLOTS)))
        )
        self._out = device.upload((ctypes.c_uint64 * (HEAD_WORDS + ROOM))())
        self.kernel = kernel
        self.status = 0  # of a seed that the last launch left undecided

    def sift(self, first: int, count: int, list_hits: bool) -> Sifted:
        """Sift up to `count` seeds from `first`. The result says how many were done, which may be fewer."""
        device = self._device
        count = min(count, MAX_LANES)
        device.enter()
        while True:
            device.clear(self._out, HEAD_WORDS)
            arguments = ctypes.c_uint64(first % 2**64), ctypes.c_uint32(count), ctypes.c_uint32(list_hits)
            addresses = ctypes.c_uint64(self._buffers), ctypes.c_uint64(self._out)
            device.launch(self._function, count, *arguments, *addresses)
            records, counted, exhausted, self.status = device.read(self._out, HEAD_WORDS)
            if exhausted > MAX_EXHAUSTED:  # it has ended early
                count = max(count // _SHRINK_IF_EXHAUSTED, MAX_EXHAUSTED)
            elif records > ROOM:  # some records were lost, so launch again with few enough seeds to fill half the room
                count = count * ROOM // (2 * records)
            else:
                return Sifted(count, counted, sorted(device.read(self._out + 8 * HEAD_WORDS, records)))
