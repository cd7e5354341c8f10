"""Compile the PTX on standard input into the shared library that the argument names, by way of C.

Each instruction has the meaning that the PTX manual gives it. One that is not known here, or whose result a GPU is
free to round in its own way, is an error.
"""

import re
import subprocess
import sys
from pathlib import Path

LARGE = 100_000  # characters of PTX; optimising more takes longer than running it
SMALL_ARRAY = 1024  # bytes; local memory up to this size is filled with garbage for each thread

ROUNDINGS = {"rni": "nearbyint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
RELATIONS |= {"lo": "<", "ls": "<=", "hi": ">", "hs": ">="}
ROUNDED_ON_REALS = {"add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}", "div": "{} / {}", "rcp": "1 / {}"}
ROUNDED_ON_REALS["sqrt"] = "sqrt({})"
EXACT_ON_REALS = {"neg": "-{}", "abs": "fabs({})", "min": "fmin({}, {})", "max": "fmax({}, {})"}
EXACT_ON_REALS["copysign"] = "copysign({1}, {0})"
EXACT_ON_REALS["fma"] = "fma({}, {}, {})"
ON_INTEGERS = {
    "and": "{} & {}",
    "or": "{} | {}",
    "xor": "{} ^ {}",
    "not": "~{}",
    "neg": "-{}",
    "abs": "{0} < 0 ? -{0} : {0}",
    "min": "{0} < {1} ? {0} : {1}",
    "max": "{0} > {1} ? {0} : {1}",
    "div": "{1} ? (s128){0} / {1} : -1",
    "rem": "{1} ? (s128){0} % {1} : -1",
    "popc": "__builtin_popcountll({})",
    "prmt": "permute({}, {}, {})",
}


def c_name(name):
    return re.sub(r"\W", "_", name.replace("%", "R_"))


def bits_of(operand):
    """A register, a number or a variable's address, as a u64."""
    if re.fullmatch(r"0[df][0-9A-F]{8,16}", operand):
        return f"0x{operand[2:]}ull"
    if re.match(r"-?\d", operand):
        return f"((u64){operand.rstrip('U')}ull)"
    return f"((u64){c_name(operand)})"


def read(operand, type_):
    if type_ == "pred":
        return f"(!{bits_of(operand[1:])})" if operand[0] == "!" else f"({bits_of(operand)} != 0)"
    if type_[0] == "f":
        return f"to_{type_}({bits_of(operand)})"
    return f"(({type_.replace('b', 'u')}){bits_of(operand)})"


def write(register, type_, value):
    if register == "_":
        return ""
    if type_ == "pred":
        return f"{c_name(register)} = ({value}) & 1;"
    conversion = f"of_{type_}" if type_[0] == "f" else f"({type_.replace('b', 'u')})"
    return f"{c_name(register)} = {conversion}({value});"


def members(operand):
    """The registers of a vector such as {%r1, %r2}, or the single one."""
    return [each.strip() for each in operand.strip("{}").split(",")]


class Instruction:
    """Such as `add.cc.s64 %rd3, %rd1, %rd2`. A method `op_NAME` translates each that needs more than a formula."""

    def __init__(self, opcode, operands):
        self.opcode, (self.name, *self.modifiers) = opcode, opcode.split(".")
        self.operands = re.findall(r"\{[^}]*\}|[^,\s]+", operands)
        self.types = [each for each in self.modifiers if re.fullmatch(r"[busf]\d+|pred", each)]
        self.type = self.types[-1] if self.types else "pred"
        self.bits = 1 if self.type == "pred" else int(self.type[1:])
        self.sign = "s" if self.type[0] == "s" else "u"

    def in_c(self):
        if self.type[0] == "f" and self.name in ROUNDED_ON_REALS:
            assert self.modifiers == ["rn", self.type], f"{self.opcode} may be fused or inexact"
            return self.by_formula(ROUNDED_ON_REALS)
        if method := getattr(self, "op_" + self.name, None):
            return method()
        return self.by_formula(EXACT_ON_REALS if self.type[0] == "f" else ON_INTEGERS)

    def by_formula(self, formulas):
        assert set(self.modifiers) <= {"rn", self.type}, self.opcode
        sources = [self.source(number) for number in range(1, len(self.operands))]
        return self.result(formulas[self.name].format(*sources))

    def source(self, number, type_=None):
        return read(self.operands[number], type_ or self.type)

    def result(self, value, type_=None):
        return write(self.operands[0], type_ or self.type, value)

    def op_bra(self):
        return f"goto {c_name(self.operands[0])};"

    def op_ret(self):
        return "return;"

    def op_trap(self):
        return "longjmp(fault, LAUNCH_FAILED);"

    op_exit = op_trap  # LLVM puts it only where a thread cannot get to

    def op_fence(self):
        return ";"

    op_membar = op_fence

    def pointer(self, operand, count):
        """A declaration of `at`, which points to so many values at the operand's address."""
        base, _, offset = operand.strip("[]").partition("+")
        alignment = 1 if "param" in self.modifiers else count * self.bits // 8
        return f"{self.sign}{self.bits} *at = aligned({bits_of(base)} + {offset or 0}, {alignment});"

    def op_ld(self):
        registers = members(self.operands[0])
        loads = [f"{c_name(each)} = at[{place}];" for place, each in enumerate(registers) if each != "_"]
        return f"{{ {self.pointer(self.operands[1], len(registers))} {' '.join(loads)} }}"

    def op_st(self):
        values = members(self.operands[1])
        stores = [f"at[{place}] = {bits_of(each)};" for place, each in enumerate(values)]
        return f"{{ {self.pointer(self.operands[0], len(values))} {' '.join(stores)} }}"

    def op_atom(self):
        assert "add" in self.modifiers, self.opcode
        return f"{{ {self.pointer(self.operands[1], 1)} u64 old = *at; *at += {self.source(2)}; {self.result('old')} }}"

    def op_mov(self):
        targets, sources = map(members, self.operands)
        width = self.bits // max(len(targets), len(sources))
        if len(targets) > 1:
            parts = (write(each, f"u{width}", f"whole >> {width * place}") for place, each in enumerate(targets))
            return f"{{ u64 whole = {self.source(1)}; {' '.join(parts)} }}"
        if len(sources) > 1:
            parts = (f"(u64){read(each, f'u{width}')} << {width * place}" for place, each in enumerate(sources))
            return self.result(" | ".join(parts))
        return self.result(self.source(1))

    op_cvta = op_mov  # here all spaces share their addresses

    def op_cvt(self):
        target, value = self.types[0], self.source(1)
        for modifier in set(self.modifiers) - {"rn", *self.types}:
            value = f"{ROUNDINGS[modifier]}({value})"
        if self.type[0] == "f" and target[0] != "f":
            limits = f"INT{target[1:]}_MIN, INT{target[1:]}_MAX" if target[0] == "s" else f"0, UINT{target[1:]}_MAX"
            value = f"SATURATED({target}, {value}, {limits})"
        return self.result(value, target)

    def op_setp(self):
        assert len(self.operands) == 3 and "|" not in self.operands[0], self.opcode
        relation, a, b = self.modifiers[0], self.source(1), self.source(2)
        is_unordered = f"({a} != {a} || {b} != {b})" if self.type[0] == "f" else "0"
        if relation in ("nan", "num"):
            return self.result(is_unordered if relation == "nan" else f"!{is_unordered}", "pred")
        return self.result(
            f"{is_unordered} ? {int(relation.endswith('u'))} : {a} {RELATIONS[relation[:2]]} {b}", "pred"
        )

    def op_selp(self):
        return self.result(f"{self.source(3, 'pred')} ? {self.source(1)} : {self.source(2)}")

    def op_add(self):
        """Also `sub`, and both with a carry."""
        operator, unsigned = "+" if self.name.startswith("add") else "-", f"u{self.bits}"
        terms = [f"(u128){self.source(1, unsigned)}", self.source(2, unsigned), "carry" if self.name[3:] else "0"]
        if "cc" not in self.modifiers:
            return self.result(f" {operator} ".join(terms))
        return f"{{ u128 sum = {f' {operator} '.join(terms)}; carry = sum >> {self.bits} & 1; {self.result('sum')} }}"

    op_addc = op_sub = op_subc = op_add

    def op_mul(self):
        """Also `mad`."""
        assert self.type[0] != "f" and len(self.modifiers) == 2, self.opcode
        double = f"{self.sign}{2 * self.bits}"
        target = double if "wide" in self.modifiers else self.type
        product = f"(({double}){self.source(1)} * {self.source(2)} >> {self.bits if 'hi' in self.modifiers else 0})"
        return self.result(f"{product} + {self.source(3, target)}" if self.name == "mad" else product, target)

    op_mad = op_mul

    def op_shl(self):
        """Also `shr`. A count past the width acts as the width does."""
        count, operator = self.source(2, "u32"), "<<" if self.name == "shl" else ">>"
        return self.result(
            f"({self.sign}128){self.source(1)} {operator} ({count} > {self.bits} ? {self.bits} : {count})"
        )

    op_shr = op_shl

    def op_shf(self):
        both, count = f"((u64){self.source(2)} << 32 | {self.source(1)})", self.source(3)
        count = f"({count} & 31)" if "wrap" in self.modifiers else f"({count} > 32 ? 32 : {count})"
        return self.result(f"{both} << {count} >> 32" if "l" in self.modifiers else f"{both} >> {count}")

    def op_clz(self):
        return self.result(f"{self.source(1)} ? __builtin_clzll({self.source(1)}) - {64 - self.bits} : {self.bits}")

    def op_bfe(self):
        return self.result(
            f"extract_field({self.source(1)}, {self.source(2)}, {self.source(3)}, {int(self.sign == 's')})"
        )

    def op_bfi(self):
        return self.result(f"insert_field({', '.join(map(self.source, range(1, 5)))})")


def variable(declaration):
    """The name in C, the bits of an element and the number of elements."""
    pattern = r"\.[busf](\d+)\s+(?:\.ptr\s+(?:\.\w+\s+)*?\.align \d+\s+)?([\w$%]+)(?:\[(\d+)\])?"
    bits, name, count = re.search(pattern, declaration).groups()
    return c_name(name), int(bits), int(count or 1)


def array(declaration):
    """It has no more alignment than the PTX asks for and C gives anyway."""
    name, bits, count = variable(declaration)
    alignment = re.search(r"\.align (\d+)", declaration)
    return f"u{bits} {name}[{count}] __attribute__((aligned({alignment[1] if alignment else bits // 8})))"


def statement(text):
    if text in ("{", "}"):
        return text
    if text.endswith(":"):
        return f"{c_name(text[:-1])}: ;"
    if text.startswith(".pragma"):
        return ""
    if text.startswith(".reg"):
        declared = re.findall(r"([%\w]+)(?:<(\d+)>)?(?:,|$)", text)
        names = [f"{name}{number}" for name, count in declared for number in (range(int(count)) if count else [""])]
        return f"u64 {', '.join(map(c_name, names))};"
    if text.startswith((".local", ".param")):
        name, bits, count = variable(text)
        garbage = f"memset({name}, 0xA5, sizeof {name});" if bits * count <= 8 * SMALL_ARRAY else ""
        return f"{array(text)}; {garbage}"
    guard, opcode, operands = re.fullmatch(r"(?:@(\S+) )?([\w.:]+) ?(.*)", text).groups()
    if opcode.startswith("call"):
        result, callee, arguments = re.fullmatch(r"(?:\((\w+)\), )?([\w$]+), \((.*)\)", operands).groups()
        code = f"{c_name(callee)}({', '.join(filter(None, [result, arguments]))});"
    else:
        code = Instruction(opcode, operands).in_c()
    return f"if ({read(guard, 'pred')}) {{ {code} }}" if guard else code


def translate(ptx):
    """A function takes a pointer to its result, if it has one, and then a pointer to each parameter."""
    ptx, declarations, definitions = re.sub(r"//.*", "", ptx), ['#include "runtime.h"'], []
    for declaration, values in re.findall(r"(?m)^(\.(?:global|const) [^=;]*)(?:= ([^;]*))?;", ptx):
        declarations.append(f"static {array(declaration)} = {{ {values.strip('{}') or 0} }};")
    pattern = r"(?ms)^(?:\.visible |\.weak )?\.(entry|func)\s+(\([^)]*\))?\s*([\w$]+)\(([^)]*)\)[^{;]*\{(.*?)^\}"
    for kind, result, name, parameters, body in re.findall(pattern, ptx):
        pointers = [f"void *{variable(each)[0]}" for each in (result, *parameters.split(",")) if each.strip()]
        head = f"static void {c_name(name)}({', '.join(pointers)})"
        statements = (" ".join(each.rstrip(";").split()) for each in re.findall(r"[\w$]+:|[{}]|[^\s;{}][^;]*;", body))
        declarations.append(head + ";")
        definitions += [head + " { u64 carry = 0;", *map(statement, statements), "}"]
        if kind == "entry":
            arguments = ", ".join(f"arguments[{number}]" for number in range(len(pointers)))
            definitions.append(f"LAUNCH({name}, {c_name(name)}({arguments}))")
    return "\n".join(declarations + definitions)


if __name__ == "__main__":
    text = sys.stdin.read()
    exact = ["-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off"]
    options = [*exact, "-O0" if len(text) > LARGE else "-O1", "-w", "-shared", "-fPIC", f"-I{Path(__file__).parent}"]
    subprocess.run(["cc", "-xc", "-", *options, "-lm", "-o", sys.argv[1]], input=translate(text), text=True, check=True)
