"""The loot filter on a GPU, beside the same filter in CUDA C. It needs the extra `cuda`, and NVIDIA's NVRTC library."""

import ctypes
import time
from contextlib import closing
from pathlib import Path

from cuda.bindings import nvrtc
from filters import loot

from reroll.compiler.backend.cuda import Device
from reroll.search import search

SEEDS, LAUNCH = 2**39, 2**31


def peers_ptx():
    _, program = nvrtc.nvrtcCreateProgram(Path(__file__).with_name("loot.cu").read_bytes(), b"loot.cu", 0, [], [])
    assert nvrtc.nvrtcCompileProgram(program, 0, []) == (nvrtc.nvrtcResult.NVRTC_SUCCESS,)
    ptx = b" " * nvrtc.nvrtcGetPTXSize(program)[1]
    nvrtc.nvrtcGetPTX(program, ptx)
    return ptx.rstrip(b"\0").decode()


def in_cuda_c():
    with closing(Device()) as device:
        kernel, hits = device.load(peers_ptx(), "loot"), device.upload((ctypes.c_uint64 * 1)())
        started = time.perf_counter()
        for base in range(0, SEEDS, LAUNCH):
            device.launch(kernel, LAUNCH, ctypes.c_uint32(base % 2**32), ctypes.c_uint32(LAUNCH), ctypes.c_uint64(hits))
        return device.read(hits, 1)[0], time.perf_counter() - started


if __name__ == "__main__":
    hits, seconds = in_cuda_c()
    result = search("gm8", loot, range(SEEDS), listed=0, device="cuda")
    assert result.count == hits
    print(f"Billion seeds a second: CUDA C {SEEDS / seconds / 1e9:.1f}, Reroll {SEEDS / result.seconds / 1e9:.1f}")
    print(f"Reroll has {seconds / result.seconds:.2f} of its speed.")
