"""NVIDIA's driver, with the processor for a GPU: it runs a kernel's LLVM text, thread after thread."""

import ctypes
import re
from contextlib import suppress

from cuda.bindings import driver

from reroll.compiler.backend.machine_code import MachineCode

_ALL_THREADS = """
define void @main(i64 %base, i32 %count, i32 %list_hits, ptr %buffers, ptr %out, i32 %blocks, i32 %threads) {
entry:
  %all = mul i32 %blocks, %threads
  br label %each
each:
  %left = phi i32 [%all, %entry], [%number, %each]
  %number = sub i32 %left, 1
  %block = udiv i32 %number, %threads
  %thread = urem i32 %number, %threads
  call void @sift(i64 %base, i32 %count, i32 %list_hits, ptr %buffers, ptr %out,
                  i32 %thread, i32 %threads, i32 %block, i32 %blocks)
  %more = icmp ne i32 %number, 0
  br i1 %more, label %each, label %end
end:
  ret void
}
"""
_ARGUMENTS = [ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint32, ctypes.c_uint64, ctypes.c_uint64]


class PretendDriver:
    CUresult = driver.CUresult

    def __init__(self):
        self.texts, self.memory, self.launches = {}, {}, 0

    def __getattr__(self, name):
        def call(*arguments):
            with suppress(RuntimeError):  # the real bindings check the arguments, and then miss the driver
                getattr(driver, name)(*(0 if isinstance(each, MachineCode) else each for each in arguments))
            own = vars(PretendDriver).get("_" + name, lambda *_: 0)
            return driver.CUresult.CUDA_SUCCESS, own(self, *arguments)

        return call

    def _cuMemAlloc(self, size):
        block = ctypes.create_string_buffer(b"\xa5" * size)
        self.memory[ctypes.addressof(block)] = block
        return ctypes.addressof(block)

    def _cuMemFree(self, address):
        del self.memory[address]

    def _cuMemcpyHtoD(self, to, source, size):
        ctypes.memmove(to, source, size)

    _cuMemcpyDtoH = _cuMemcpyHtoD

    def _cuMemsetD8(self, to, byte, size):
        ctypes.memset(to, byte, size)

    def _cuModuleLoadData(self, address):
        text = re.sub(r".*@llvm\.nvvm\..*", "", self.texts[ctypes.string_at(address).decode()])
        registers = "i32 %thread, i32 %threads, i32 %block, i32 %blocks"
        text = text.replace("ptx_kernel ", "").replace("%out) {", f"%out, {registers}) {{")
        return MachineCode(text + _ALL_THREADS, ctypes.CFUNCTYPE(None, *_ARGUMENTS, ctypes.c_uint32, ctypes.c_uint32))

    def _cuModuleGetFunction(self, module, name):
        assert name == b"sift"
        return module

    def _cuLaunchKernel(self, function, blocks, _y, _z, threads, _ty, _tz, _shared, _stream, pointers, _extra):
        addresses = (ctypes.c_void_p * len(_ARGUMENTS)).from_address(pointers)
        function.call(*(kind.from_address(at) for kind, at in zip(_ARGUMENTS, addresses, strict=True)), blocks, threads)
        self.launches += 1
