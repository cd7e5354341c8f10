"""A filter as a kernel for NVIDIA's GPUs, in PTX: the same instructions as for the processor, one seed a thread.

Each thread loops over its share of the seeds. For one seed it runs each *stage*, which is a graph of the vector tier
written for a single lane, and then perhaps the general tier's root (see `gpu_module`). `cuda.DeviceSieve` launches the
kernel and reads its output, so a change to the parameters or to the words of `out` must be made there too, and in
`HEAD_WORDS` and `_FRAME`.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import llvmlite.binding as llvm

from reroll.compiler.backend import disk_cache
from reroll.compiler.backend.body import Body, Shape
from reroll.compiler.backend.gpu_module import GpuModule, inexact
from reroll.compiler.backend.instructions import POINTER, Type, Value, Writer
from reroll.compiler.backend.machine_code import LOCK, toolchain
from reroll.compiler.backend.sieve import UNDECIDED
from reroll.compiler.backend.unit_values import CONTEXT, I32, I64, OUT_OF_FUEL, OUT_OF_MEMORY, result_type
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

TARGET = "sm_60"  # the driver translates this for any later GPU
ROOM = 2**18  # the most records that one launch can put out
HEAD_WORDS = 4  # of the output, before the records
# Bytes of lists for one thread. The driver sets that much aside for every thread that can run: 2 GiB on an RTX 3070.
MAX_SCRATCH_BYTES = 2**15
# Windows ends a launch that takes 2 s. So a seed gets few rounds of loops, and a launch few seeds that use them up.
FUEL = 2**18
MAX_EXHAUSTED = 2**10

_TRIPLE = "nvptx64-nvidia-cuda"
_LIMITS = {
    OUT_OF_FUEL.what: f"loops of over {FUEL:,} rounds for one seed",
    OUT_OF_MEMORY.what: f"lists and objects of over {MAX_SCRATCH_BYTES // 1024} KiB for one seed",
}


class GpuKernel:
    """`sift(base, count, list_hits, buffers, out)`. A thread leaves at the first of `stages` that it fails.

    The verdict is that of `general`, or else of the last stage. `out` holds the number of records, of hits that are
    only counted, and of seeds that ran out of fuel; then the status of some undecided seed; and then the first `ROOM`
    records, in no order. A record is as in `Sifted.listed`. Past `MAX_EXHAUSTED` the launch ends unfinished.
    """

    def __init__(self, stages: Sequence[Node], branches: bool = False, general: GpuModule | None = None) -> None:
        self.general = general
        self._scratch_bytes = 0
        self._has_loops = general is not None
        writer = Writer()
        writer.begin("lane")
        for stage in stages:
            verdict = _leave_on_miss(writer, self._write_stage(writer, stage, branches))
        if self._scratch_bytes > MAX_SCRATCH_BYTES:
            raise Unsupported(_LIMITS[OUT_OF_MEMORY.what], "")
        if general:
            verdict = _leave_on_miss(writer, self._write_general(writer, general))
        self.text = _FRAME.format(
            globals=_joined_globals(writer, general),
            body="\n".join(writer.lines),
            verdict=verdict.name,
            last=writer.block,
            scratch=self._scratch_bytes,
            words=len(CONTEXT),
            hints=general.hints if general else 0,
            fuel_at=CONTEXT.index("fuel"),
            exhausted="load volatile i64, ptr %exhausted_at" if self._has_loops else "add i64 0, 0",
        )

    def _write_stage(self, writer: Writer, stage: Node, branches: bool) -> Value:
        """Write one stage's graph for a single lane, and return its verdict."""
        body = Body(writer, [(stage, 8)], Shape(1, 1, branches), partial(self._burn_fuel, writer))
        self._scratch_bytes = max(self._scratch_bytes, body.scratch_bytes)
        for node in body.nodes:
            if node.op == Op.LIBM:
                raise Unsupported(inexact(node.function_name), "")
            if node.op == Op.INPUT:
                body.values[node] = [writer.resize(Value(I64, "%number"), body.type_of(node).bits)]
        body.fill_arrays()
        body.write()
        return writer.resize(body.get(stage, 0, 1, 32), 32)

    def _burn_fuel(self, writer: Writer) -> None:
        self._has_loops = True
        left = writer.binary("sub", writer.load(I64, "%fuel"), 1)
        writer.store(left, "%fuel")
        _go_on_if(writer, writer.binary("icmp sge", left, 0), "out_of_fuel")

    def _write_general(self, writer: Writer, general: GpuModule) -> Value:
        """Write the call of the general tier's root, and return its verdict. An undecided seed jumps out of it."""
        arena_bytes = MAX_SCRATCH_BYTES if general.uses_arena else 0
        self._scratch_bytes = max(self._scratch_bytes, arena_bytes)
        pointers = {"top": "%scratch", "end": writer.address("%scratch", "i8", arena_bytes)}
        for name, pointer in (pointers | {"buffers": "%buffers", "hints": "%hints"}).items():
            writer.store(Value(POINTER, pointer), writer.address("%context", "i64", CONTEXT.index(name)))
        writer.store(Value(I64, "%number"), writer.address("%context", "i64", CONTEXT.index("lane")))
        # Each seed reuses the last one's arena, which the alias tags deny. This empty assembly stands for a fence.
        writer.lines.append('call void asm sideeffect "", "l,l,~{memory}"(ptr %scratch, ptr %hints)')
        type_ = Type(result_type(general.root), 1)
        result = writer.emit(type_, f"call {type_} {general.name(general.root)}(ptr %context)")
        status = writer.emit(I32, f"extractvalue {result}, 0")
        answer = writer.emit(I64, f"extractvalue {result}, 1")
        failed, decided = writer.fresh(), writer.fresh()
        writer.lines.append(f"br {writer.binary('icmp eq', status, 0)}, label %{decided}, label %{failed}")
        writer.begin(failed)
        writer.store(writer.resize(status, 64), "%status_at")
        is_endless = writer.binary(
            "icmp eq", writer.binary("and", status, 0xFFFF), general.status(OUT_OF_FUEL, general.root)
        )
        writer.lines.append(f"br {is_endless}, label %out_of_fuel, label %given_up")
        writer.begin(decided)
        return writer.resize(answer, 32)

    def obstacle(self, status: int) -> str:
        """What left a seed undecided, as words that follow "cannot take"."""
        what = self.general.cause_of(status)[0] if self.general and status else OUT_OF_FUEL.what
        return _LIMITS.get(what, what)

    def obstacles(self) -> list[str]:
        """Return what the processor's kernel could decide and this one cannot, besides long loops and large lists."""
        return sorted(self.general.obstacles) if self.general else []

    def ptx(self) -> str:
        with LOCK:
            key = disk_cache.key_of(toolchain(), Path(__file__).read_text("utf-8"), self.text)
            if (ptx := disk_cache.read(key)) is None:
                ptx = self._translated().encode()
                disk_cache.write(key, ptx)
            return ptx.decode()

    def _translated(self) -> str:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(cpu=TARGET, opt=3)
        module = llvm.parse_assembly(self.text)
        module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
        module.verify()
        # The whole pipeline, unlike on the processor: it shares the draws that the stages have in common.
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_unrolling = not self.general  # the threshold that suits the processor would use up the registers
        builder = llvm.create_pass_builder(machine, options)
        builder.getModulePassManager().run(module, builder)
        return str(machine.emit_assembly(module))


def _joined_globals(writer: Writer, general: GpuModule | None) -> str:
    if general is None:
        return "\n".join(writer.globals)
    return "\n".join([*(each for each in writer.globals if each not in general.globals), general.text()])


def _leave_on_miss(writer: Writer, verdict: Value) -> Value:
    """Write a jump to the next seed if the verdict is a miss, and return the verdict."""
    _go_on_if(writer, writer.binary("icmp ne", writer.resize(verdict, 8), 0), "next")
    return verdict


def _go_on_if(writer: Writer, condition: Value, otherwise: str) -> None:
    following = writer.fresh()
    writer.lines.append(f"br {condition}, label %{following}, label %{otherwise}")
    writer.begin(following)


# A thread's loop over its seeds. The body begins at the label `lane`, with the seed in %number. It jumps to `next` for
# a miss, and to `given_up` or `out_of_fuel` for an undecided seed, or else runs to its end with a verdict. This text is
# formatted twice: {name} is filled in here, and {{name}} by `GpuKernel`.
_FRAME = f"""
{{globals}}
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()

define ptx_kernel void @sift(i64 %base, i32 %count, i32 %list_hits, ptr noalias %buffers, ptr noalias %out) {{{{
entry:
%scratch = alloca [{{scratch}} x i8], align 16
%context = alloca [{{words}} x i64]
%fuel = getelementptr i64, ptr %context, i64 {{fuel_at}}
%hints = alloca [{{hints}} x i32], align 8
store [{{hints}} x i32] zeroinitializer, ptr %hints
%tallied = alloca i64
store i64 0, ptr %tallied
%thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
%threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
%block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
%blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
%before = mul i32 %block, %threads
%first = add i32 %before, %thread
%stride = mul i32 %blocks, %threads
%counted_at = getelementptr i64, ptr %out, i64 1
%exhausted_at = getelementptr i64, ptr %out, i64 2
%status_at = getelementptr i64, ptr %out, i64 3
br label %head
head:
%offset = phi i32 [%first, %entry], [%following, %next]
%offset.wide = zext i32 %offset to i64
%number = add i64 %base, %offset.wide
%more = icmp ult i32 %offset, %count
%exhausted = {{exhausted}}
%has_time = icmp ule i64 %exhausted, {MAX_EXHAUSTED}
%goes_on = and i1 %more, %has_time
store i64 {FUEL}, ptr %fuel
br i1 %goes_on, label %lane, label %done
out_of_fuel:
%exhausted.before = atomicrmw add ptr %exhausted_at, i64 1 monotonic
br label %given_up
given_up:
br label %passed
{{body}}
br label %passed
passed:
%verdict = phi i32 [{{verdict}}, %{{last}}], [{UNDECIDED}, %given_up]
%undecided = lshr i32 %verdict, 1
%listing = or i32 %undecided, %list_hits
%is_listed = icmp ne i32 %listing, 0
br i1 %is_listed, label %reserve, label %tally
tally:
%so_far = load i64, ptr %tallied
%one_more = add i64 %so_far, 1
store i64 %one_more, ptr %tallied
br label %next
reserve:
%place = atomicrmw add ptr %out, i64 1 monotonic
%fits = icmp ult i64 %place, {ROOM}
br i1 %fits, label %list, label %next
list:
%doubled = shl i64 %offset.wide, 1
%undecided.wide = zext i32 %undecided to i64
%record = or i64 %doubled, %undecided.wide
%slot = add i64 %place, {HEAD_WORDS}
%record_at = getelementptr i64, ptr %out, i64 %slot
store i64 %record, ptr %record_at, align 8
br label %next
next:
%following = add i32 %offset, %stride
br label %head
done:
%total = load i64, ptr %tallied
%has_any = icmp ne i64 %total, 0
br i1 %has_any, label %report, label %end
report:
%ignored = atomicrmw add ptr %counted_at, i64 %total monotonic
br label %end
end:
ret void
}}}}
"""
