"""Turning LLVM text into a function that Python can call, for this very processor."""

import ctypes
import math
import sys
import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import llvmlite
import llvmlite.binding as llvm

from reroll.compiler.backend import disk_cache
from reroll.compiler.ir.ops import LIBM

# How hard LLVM works. "quick" and "usual" run two cheap passes, and "quick" also picks instructions hastily.
# "thorough" runs the whole pipeline, and "general" lets that unroll and vectorise loops too.
Effort = Literal["quick", "usual", "thorough", "general"]

LOCK = threading.Lock()  # LLVM's context serves one thread at a time


@cache
def _host() -> tuple[str, str]:
    """Set LLVM up, once, and return this processor's name and features."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.set_option("reroll", "-unroll-threshold=700")  # for the general tier, where short loops over text are common
    llvm.set_option("reroll", "-enable-dfa-jump-thread")  # a kept generator then goes from state to state directly
    llvm.set_option("reroll", "-dag-maps-huge-region=64")  # or scheduling is quadratic in loads and stores
    # Hoisted, the test that two rows do not overlap would span all the generations of a board in the arena, and fail.
    llvm.set_option("reroll", "-hoist-runtime-checks=false")
    # The same C library that Python's own `math` calls, so that the last bits agree.
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else getattr(math, "__file__", None))
    for name in LIBM:
        llvm.add_symbol(f"reroll_{name}", ctypes.cast(getattr(library, name), ctypes.c_void_p).value)
    llvm.add_symbol("fma", ctypes.cast(library.fma, ctypes.c_void_p).value)  # for a processor without the instruction
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def native_lanes() -> int:
    """How many 32-bit lanes a vector register has."""
    features = _host()[1].split(",")
    if "+avx512bw" in features:
        return 16
    return 8 if "+avx2" in features else 4


def _target_machine(effort: Effort) -> llvm.TargetMachine:
    cpu, features = _host()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    # By default each address takes four instructions on arm64. There llvmlite keeps a module's parts close together.
    is_close = sys.platform == "linux" and target.name == "aarch64"
    model = {"codemodel": "small", "reloc": "pic"} if is_close else {}
    return target.create_target_machine(
        cpu=cpu, features=features, opt=0 if effort == "quick" else 2, jit=True, **model
    )


def _parsed(text: str, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = llvm.get_process_triple(), str(machine.target_data)
    module.verify()
    return module


def _optimised(text: str, machine: llvm.TargetMachine, effort: Effort) -> llvm.ModuleRef:
    module = _parsed(text, machine)
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.loop_unrolling = effort == "general"
    options.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, options)
    if effort in ("thorough", "general"):
        passes = builder.getModulePassManager()
    else:  # the graph is simplified already, and the whole pipeline gains only on code with many branches
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
    passes.run(module, builder)
    return module


@cache
def toolchain() -> str:
    """A digest of all that decides the machine code besides the text: the processor, LLVM, and this file's options."""
    versions = llvmlite.__version__, llvm.llvm_version_info
    return disk_cache.key_of(llvm.get_process_triple(), _host(), versions, Path(__file__).read_text("utf-8"))


@lru_cache(maxsize=64)
def _compiled(text: str, effort: Effort, is_kept: bool) -> tuple[object, int]:
    """Return the engine that owns the code, and the address of `main`. The disk cache may spare compiling it."""
    with LOCK:
        key = disk_cache.key_of(toolchain(), effort, text)
        machine = _target_machine(effort)
        if (code := disk_cache.read(key)) is None:
            code = machine.emit_object(_optimised(text, machine, effort))
            if is_kept:
                disk_cache.write(key, code)
        engine = llvm.create_mcjit_compiler(_parsed("", machine), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return engine, engine.get_function_address("main")


class MachineCode:
    """The function `main` of a module. It lives as long as this object does."""

    is_general = False  # it is a kernel of the general tier
    scratch_bytes = 0  # of memory that each thread must give it, if it is a kernel

    def __init__(self, text: str, signature: Any, effort: Effort = "usual", is_kept: bool = True) -> None:
        """Compile LLVM's text. `is_kept` puts the code in the disk cache, which is useless if it holds an address."""
        self.text, self.effort = text, effort
        self._engine, self.address = _compiled(text, effort, is_kept)
        self.call = signature(self.address)  # ctypes releases the interpreter's lock during a call

    def assembly(self) -> str:
        with LOCK:
            machine = _target_machine(self.effort)
            return str(machine.emit_assembly(_optimised(self.text, machine, self.effort)))
