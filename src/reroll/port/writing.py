"""Functions and statements as text."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator

from reroll.port.languages.table import Language
from reroll.port.lowering import Code, Lowering
from reroll.port.program import Expression, Function, Statement, Variable, each_statement

INDENT = "    "
_KEYWORDS = "if else for while return break continue try class rng create check self_test".split()


def plain(text: str) -> str:
    """Users' text, fit for a comment or a string in any of the languages."""
    return re.sub(r"\?{2,}", "?", re.sub(r'[^ -~]|[\\$"]', "?", " ".join(text.replace("Ö", "O").split())))


def comment(text: str) -> list[str]:
    return textwrap.wrap(plain(text), 112, initial_indent="// ", subsequent_indent="// ")


def indented(lines: Iterable[str]) -> list[str]:
    return [line and INDENT + line for each in lines for line in each.split("\n")]


class Names:
    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)

    def new(self, wanted: str, keep: bool = True) -> str:
        wanted = re.sub(r"\W", "_", wanted, flags=re.ASCII).strip("_")
        wanted = wanted if wanted[:1].isalpha() else f"item{wanted}"
        name = next(name for n in range(1, 10**6) if (name := f"{wanted}{n if n > 1 else ''}") not in self.taken)
        self.taken |= {name} if keep else set()
        return name


class Writer(Lowering):
    """Writes each function and table at its first use, so callees come first."""

    def __init__(self, language: Language, hexadecimal: set[int]) -> None:
        super().__init__(language, hexadecimal)
        self.forms, self.reserved = language.forms, {*language.reserved, *_KEYWORDS, *language.helpers}
        self.members = Names({*_KEYWORDS, *language.helpers, *(language.reserved if language.is_a_class else ())})
        self.names: dict[Function | Variable, str] = {}
        self.functions: dict[Function, list[str]] = {}
        self.tables: list[str] = []
        self.fields: dict[Variable, str] = {}
        self.owner = self.forms.get("owner", "")

    def form(self, form: str, variable: Variable, **more: object) -> str:
        type_ = self.type_of(variable)
        given = {
            "name": self.names.get(variable),
            "type": self.language.types.get(type_),
            "zero": self.literal(0, type_),
        }
        return self.forms[form].format_map(given | {"length": variable.length or 1} | more)

    def field_name(self, field: Variable) -> str:
        if field not in self.fields:
            shared = self.members.taken if self.language.is_a_class else self.fields.values()
            self.fields[field] = self.names[field] = Names({*self.reserved, *shared}).new(field.name)
            self.members.taken |= {self.fields[field]} if self.language.is_a_class else set()
        return self.form("field", field)

    def _name(self, variable: Variable) -> str:
        if variable.role == "field":
            return self.field_name(variable)
        if variable.role != "table":
            return self.names[variable]
        if variable not in self.names:
            self.names[variable] = self.members.new(variable.name)
            values = "\0".join(
                self.literal(value, self.type_of(variable)).text.replace(" ", "\1") + "," for value in variable.values
            )
            lines = textwrap.wrap(
                values.replace("\0", " ").rstrip(","), 108, break_on_hyphens=False, break_long_words=False
            )
            self.tables.append(self.form("table", variable, values="\n".join(indented(lines)).replace("\1", " ")))
        return self.form("table name", variable)

    def leaf(self, x: Expression, form: str = "element") -> Code:
        if x.op == "call":
            return self.call(x.detail, x.args)
        text = self._name(x.detail)
        if x.op == "load":
            text = self.forms.get(form, self.forms["element"]).format(array=text, index=self.given(x.args[0], "I32"))
        return Code(text, self.type_of(x.detail))

    def call(self, function: Function, args: tuple[Expression, ...]) -> Code:
        self.write(function)
        pairs = zip(args, _parameters(function), strict=True)
        texts = [(self.leaf(x) if x.op == "array" else self.given(x, self.type_of(each))).text for x, each in pairs]
        if "state argument" in self.forms and (function.uses_state or function.public_name):
            texts.insert(0, self.forms["state argument"])
        text = self.forms["call"].format(owner=self.owner, name=self.names[function], arguments=", ".join(texts))
        return Code(text, self.type_of(function.result) if function.result else "BOOL")

    def write(self, function: Function) -> None:
        if function in self.functions:
            return
        if function not in self.names:
            name = self.members.new(self.language.spelling(function.source.__name__.strip("_<>") or "helper"))
            self.names[function] = self.forms.get("private name", "{name}").format(name=name)
        self.functions[function] = _FunctionWriter(self, function).lines()


def _parameters(function: Function) -> list[Variable]:
    return function.parameters + [each for each in [function.result] if each and each.length is not None]


def _used(block: list[Statement]) -> list[Variable]:
    """The variables that a block reads or assigns, in order."""
    parts = (part for each in each_statement(block) for arg in each.args for part in arg.parts())
    return [part.detail for part in parts if isinstance(part.detail, Variable)]


def _is_self_assignment(statement: Statement) -> bool:
    sides = statement.args if statement.op == "assign" else ()
    return [side.op for side in sides] == ["variable"] * 2 and sides[0].detail is sides[1].detail


def _without_unread(block: list[Statement], unread: set[Variable]) -> list[Statement]:
    kept = []
    for each in block:
        if each.op in ("assign", "declare") and each.args[0].detail in unread:
            calls = (part for arg in each.args[1:] for part in arg.parts() if part.op == "call")
            kept += [Statement("do", each.args[1:])] if any(calls) else []
        elif not _is_self_assignment(each):
            kept.append(each._replace(blocks=tuple(_without_unread(inner, unread) for inner in each.blocks)))
    return kept


def _pruned(body: list[Statement]) -> list[Statement]:
    """Dead code elimination. Folding leaves unread variables and `n = n`, and compilers warn of both."""
    body = _without_unread(body, set())
    while True:
        used = _used(body)
        set_only = [each.args[0].detail for each in each_statement(body) if each.op in ("assign", "declare")]
        unread = {each for each in set_only if each.role == "local" and used.count(each) == set_only.count(each)}
        if not unread:
            return body[:-1] if body[-1:] == [Statement("return")] else body
        body = _without_unread(body, unread)


class _FunctionWriter:
    def __init__(self, writer: Writer, function: Function) -> None:
        self.w, self.function, self.body = writer, function, _pruned(function.body)
        self.used, self.declared = _used(self.body), set(_parameters(function))
        self.names = Names(writer.reserved | {name for name in writer.members.taken if name.isupper()})

    def _christen(self, variable: Variable, keep: bool = True) -> None:
        self.w.names[variable] = self.w.forms["variable"].format(name=self.names.new(variable.name, keep))

    def lines(self) -> list[str]:
        w, function, forms = self.w, self.function, self.w.forms
        for callee in (
            p.detail for s in each_statement(self.body) for arg in s.args for p in arg.parts() if p.op == "call"
        ):
            w.write(callee)  # first, since an array that both use may have another name there
        for variable in dict.fromkeys(_parameters(function) + self.used):
            if variable.role not in ("field", "table", "counter"):
                self._christen(variable)
        parameters = [w.form("parameter" if p.length is None else "array parameter", p) for p in _parameters(function)]
        if "state parameter" in forms and (function.uses_state or function.public_name):
            parameters.insert(0, forms["state parameter"])
        result = w.type_of(function.result) if function.result and function.result.length is None else ""
        head = forms.get("public function" if function.public_name else "", forms["function"]).format(
            type=w.language.types.get(result, "void"),
            name=w.names[function],
            parameters=", ".join(parameters) or forms.get("no parameters", ""),
        )
        remarks, start = function.source.__doc__ or "", []
        if function.public_name and "big argument" in forms:
            start = [
                w.form("big argument", each) for each in function.parameters if w.type_of(each) in w.language.types
            ]
            if result in w.language.types:
                remarks += f" {forms['big result']}"
        lines = self._block(self.body)
        if "unused" in forms:
            start = [forms["unused"].format(name=name) for name in self._unused(parameters, lines)]
        return [*comment(remarks), head, *indented(start + lines), "}"]

    def _unused(self, parameters: list[str], body: list[str]) -> list[str]:
        """The names of the parameters that the body never reads, of which a compiler would warn."""
        names = [self.w.names[each] for each in self.function.parameters if each not in self.used]
        if parameters[:1] == [self.w.forms["state parameter"]] and not re.search(r"\brng\b", "".join(body)):
            names.append("rng")
        return names

    def _block(self, block: list[Statement]) -> list[str]:
        """A block's lines. A variable is declared in the innermost block that has all its uses."""
        lines, here = [], _used(block)
        for statement in block:
            inner = [_used(each) for each in statement.blocks]
            for variable in dict.fromkeys(_used([statement])):
                count = self.used.count(variable)
                is_new = variable.role in ("local", "length") and variable not in self.declared
                if (
                    is_new
                    and here.count(variable) == count
                    and not any(each.count(variable) == count for each in inner)
                ):
                    self.declared.add(variable)
                    if (
                        statement.op == "assign"
                        and statement.args[0].op == "variable"
                        and statement.args[0].detail is variable
                    ):
                        statement = statement._replace(detail="declares")
                    else:
                        zero = self.w.literal(0, self.w.type_of(variable))
                        lines.append(
                            self.w.form("array", variable)
                            if variable.length is not None
                            else f"{self.w.form('local', variable)} = {zero};"
                        )
            lines += self._statement(statement)
        return lines

    def _assignment(self, place: Expression, assigned: Expression, declares: bool) -> str:
        target = self.w.leaf(place, "changed element")
        value = self.w.given(assigned, target.type)
        if declares:
            return f"{self.w.form('local', place.detail)} = {value};"
        if value.symbol in ("+", "-", "^", "|", "&") and (value.operands[0], value.type) == (target.text, target.type):
            return f"{target} {value.symbol}= {value.operands[1]};"
        return f"{target} = {value};"

    def _statement(self, statement: Statement) -> Iterator[str]:
        w, (op, args, blocks, detail) = self.w, statement
        if op == "assign":
            yield self._assignment(args[0], args[1], declares=bool(detail))
        elif op == "do" and args[0].op == "call":
            yield f"{w.leaf(args[0])};"
        elif op == "do":
            self._christen(ignored := Variable("ignored", args[0].kind, range=args[0].range))
            yield f"{w.form('local', ignored)} = {w.given(args[0], w.type_of(ignored))};"
            yield from [w.form("unused", ignored)] if "unused" in w.forms else []
        elif op == "return" and args and (result := self.function.result):
            if (
                result in w.narrow_results
                and w.exact(args[0]).type != "I32"
                and not args[0].within(-(2**31), 2**31 - 1)
            ):
                yield f"return {w.apply('narrow', 'I53', [w.exact(args[0])])};"
            else:
                yield f"return {w.given(args[0], w.type_of(result))};"
        elif op == "fail":
            yield w.forms["fail"].format(message=json.dumps(plain(detail)))
        elif op in ("if", "while"):
            yield from (f"{op} ({w.exact(args[0])}) {{", *indented(self._block(blocks[0])))
            other = self._block(blocks[1]) if blocks[1:] else []
            if other and [each.op for each in blocks[1]] == ["if"] and other[0].startswith("if"):
                yield from (f"}} else {other[0]}", *other[1:])
            else:
                yield from ("} else {", *indented(other), "}") if other else "}"
        elif op == "for":
            yield from self._for(statement)
        elif op != "declare":
            yield f"{op};"

    def _for(self, statement: Statement) -> Iterator[str]:
        w, (counter, start, test), stride = self.w, statement.args, statement.detail
        outer, type_ = set(self.names.taken), w.type_of(counter.detail)
        self._christen(counter.detail)
        mine, name = self.names.taken - outer, w.names[counter.detail]
        step = (
            f"{name}{'++' if stride > 0 else '--'}"
            if abs(stride) == 1
            else f"{name} {'+' if stride > 0 else '-'}= {w.literal(abs(stride), type_)}"
        )
        yield f"for ({w.form('local', counter.detail)} = {w.given(start, type_)}; {w.exact(test)}; {step}) {{"
        yield from (*indented(self._block(statement.blocks[0])), "}")
        self.names.taken -= mine
