"""Writes a program's functions and statements as text, from the templates of a `Language`.

`Writer` holds what a whole file shares: the names, the fields, the tables and the finished functions.
`_FunctionWriter` writes one function: it drops dead code, names and declares the variables, and writes each
statement.

No syntax of a target language belongs here, apart from C's `for`, `=` and `return`. It is in the *forms*, the named
templates that `languages.table` lists. An optional form is read with `forms.get`, and its absence turns that feature
off. A new kind of statement needs a branch in `_FunctionWriter._statement`, and one in `dry_run`.

A function's head and its calls must agree. `_parameter_texts` and `Writer.call` both give the state first, if the
language passes it, then the numbers with the caller's list at `list_place`, and last any array for the result.
"""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator

from reroll.port import plain_loops
from reroll.port.languages.table import Language
from reroll.port.lowering import Code, Lowering
from reroll.port.program import Expression, Function, Statement, Variable, each_expression, each_statement
from reroll.port.reading.building import arithmetic, const

INDENT = "    "
COMMENT_WIDTH, TABLE_WIDTH = 112, 108  # With their indentation, these lines stay within 120 columns.
_UNBROKEN_SPACE = "\N{NO-BREAK SPACE}"
# The names that no language allows, and those that every port uses itself.
_KEYWORDS = "if else for while return break continue try class rng create check self_test".split()
_LIST_NAMES = {"items", "item_count", "item_size", "values", "T"}  # The forms for the caller's list use these.


def plain(text: str) -> str:
    """Return a user's text in a form that is safe in a comment or a string of any of the languages.

    That is printable ASCII without quotes, backslashes, `$` or C's trigraphs.
    """
    return re.sub(r"\?{2,}", "?", re.sub(r'[^ -~]|[\\$"]', "?", " ".join(text.replace("Ö", "O").split())))


def comment(text: str, language: Language) -> list[str]:
    start = language.forms["comment"] + " "
    return textwrap.wrap(plain(text), COMMENT_WIDTH, initial_indent=start, subsequent_indent=start)


def indented(lines: Iterable[str]) -> list[str]:
    return [line and INDENT + line for each in lines for line in each.split("\n")]


class Names:
    """Hands out identifiers that differ from each other and from those that are already taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)

    def new(self, wanted: str) -> str:
        """Take and return the wanted name, or the nearest free one: `total`, `total2`, `total3` and so on."""
        stem = re.sub(r"\W", "_", wanted, flags=re.ASCII).strip("_")
        if not stem[:1].isalpha():
            stem = f"item{stem}"
        name, number = stem, 1
        while name in self.taken:
            number += 1
            name = f"{stem}{number}"
        self.taken.add(name)
        return name


class Writer(Lowering):
    """Writes each function and table at its first use, so callees come first.

    A function is written only once, so its ranges must be final. Set `public_name`, its entry in `names` and
    `narrow_results` for all the public functions before the first `write`, since they may call each other.
    """

    def __init__(self, language: Language, hexadecimal: set[int]) -> None:
        super().__init__(language, hexadecimal)
        self.forms = language.forms
        self.reserved = {*language.reserved, *language.reserved_for_variables, *_KEYWORDS, *language.helpers}
        # The names of the file's functions and tables, and in a class also those of its fields.
        self.members = Names({*_KEYWORDS, *language.helpers, *(language.reserved if language.is_a_class else ())})
        self.names: dict[Function | Variable, str] = {}
        self.functions: dict[Function, list[str]] = {}
        self.tables: list[str] = []
        self.fields: dict[Variable, str] = {}
        self.owner = self.forms.get("owner", "")  # What comes before a call's name, such as "this.".

    def form(self, form: str, variable: Variable, **more: object) -> str:
        """Fill one of the language's forms with a variable's name, type, length and zero."""
        type_ = self.type_of(variable)
        given = {
            "name": self.names.get(variable),
            "type": self.language.types.get(type_),
            "zero": self.literal(0, type_),
        }
        return self.forms[form].format_map(given | {"length": variable.length or 1} | more)

    def field_name(self, field: Variable) -> str:
        """Return the text that reads a field. The field is named at its first use."""
        if field not in self.fields:
            taken = self.members.taken if self.language.is_a_class else self.fields.values()
            name = Names({*self.reserved, *taken}).new(field.name)
            self.fields[field] = self.names[field] = name
            if self.language.is_a_class:
                self.members.taken.add(name)
        return self.form("field", field)

    def _name(self, variable: Variable) -> str:
        """Return the text that stands for a variable. A table is written at its first use."""
        if variable.role == "field":
            return self.field_name(variable)
        if variable.role != "table":
            return self.names[variable]
        if variable not in self.names:
            self._write_table(variable)
        return self.form("table name", variable)

    def _write_table(self, table: Variable) -> None:
        self.names[table] = self.members.new(table.name)
        type_ = self.type_of(table)
        # A literal may have spaces, as in Lua's `pair(1, 2)`, and a line must not break at one of those.
        literals = [self.literal(value, type_).text.replace(" ", _UNBROKEN_SPACE) for value in table.contents]
        lines = textwrap.wrap(", ".join(literals), TABLE_WIDTH, break_on_hyphens=False, break_long_words=False)
        values = "\n".join(indented(lines)).replace(_UNBROKEN_SPACE, " ")
        self.tables.append(self.form("table", table, values=values))

    def leaf(self, x: Expression, form: str = "element") -> Code:
        """Write a variable, an element or a call. `form` is "changed element" for the target of an assignment."""
        if x.op == "call":
            return self.call(x.detail, x.args)
        if x.op == "item_count":
            return Code(self.forms["item count"], "I32")
        text = self._name(x.detail)
        if x.op == "load":
            text = self.forms.get(form, self.forms["element"]).format(array=text, index=self.given(x.args[0], "I32"))
        return Code(text, self.type_of(x.detail))

    def list_form(self, function: Function, role: str) -> str:
        """Return the caller's list as a "parameter" or an "argument". In C, only a swap needs the items."""
        special = "swapped list" if function.swaps else "list"
        if function.is_variadic:
            special = "values"
        return self.forms.get(f"{special} {role}", self.forms[f"list {role}"])

    def call(self, function: Function, args: tuple[Expression, ...], items: str | None = None) -> Code:
        """Write a call. `items` is the text to pass for the caller's list, if that is not the usual one."""
        self.write(function)
        pairs = zip(args, _parameters(function), strict=True)
        texts = [(self.leaf(x) if x.op == "array" else self.given(x, self.type_of(each))).text for x, each in pairs]
        if function.list_place is not None:
            texts.insert(function.list_place, self.list_form(function, "argument") if items is None else items)
        if "state argument" in self.forms and (function.uses_state or function.public_name):
            texts.insert(0, self.forms["state argument"])
        arguments = ", ".join(filter(None, texts))
        text = self.forms["call"].format(owner=self.owner, name=self.names[function], arguments=arguments)
        type_ = self.type_of(function.result) if function.result else "BOOL"
        if function.public_name and (back := self.language.operations.get(("from_result", type_))):
            text = back.format(text)
        return Code(text, type_)

    def write(self, function: Function) -> None:
        """Write a function into `functions`, unless it is there already."""
        if function in self.functions:
            return
        if function not in self.names:
            name = self.members.new(self.language.spelling(function.source.__name__.strip("_<>") or "helper"))
            self.names[function] = self.forms.get("private name", "{name}").format(name=name)
        self.functions[function] = _FunctionWriter(self, function).lines()


def _parameters(function: Function) -> list[Variable]:
    """Return the function's parameters, and the array for its result if it returns several numbers."""
    if function.result and function.result.length is not None:
        return [*function.parameters, function.result]
    return function.parameters


def _used(block: list[Statement]) -> list[Variable]:
    """Return the variables that a block reads or assigns, once for each use and in order."""
    return [part.detail for part in each_expression(block) if isinstance(part.detail, Variable)]


def _without_unread(block: list[Statement], unread: set[Variable]) -> list[Statement]:
    """Return the block without its assignments to these variables. Their calls stay, since they may draw."""
    kept = []
    for each in block:
        if each.op in ("assign", "declare") and each.args[0].detail in unread:
            if any(part.op == "call" for value in each.args[1:] for part in value.parts()):
                kept.append(Statement("do", each.args[1:]))
        elif not each.is_self_assignment:
            kept.append(each._replace(blocks=tuple(_without_unread(inner, unread) for inner in each.blocks)))
    return kept


def _pruned(body: list[Statement]) -> list[Statement]:
    """Return the body without dead code. Folding leaves unread variables and `n = n`, and compilers warn of both."""
    body = _without_unread(body, set())
    while True:
        used = _used(body)
        targets = [each.args[0].detail for each in each_statement(body) if each.op in ("assign", "declare")]
        # A variable is unread if each of its uses is as a target.
        unread = {each for each in targets if each.role == "local" and used.count(each) == targets.count(each)}
        if not unread:
            return body[:-1] if body[-1:] == [Statement("return")] else body
        body = _without_unread(body, unread)


class _FunctionWriter:
    """Writes one function. Call `lines` once, since writing uses up names and notes what has been declared."""

    def __init__(self, writer: Writer, function: Function) -> None:
        self.writer, self.function, self.forms = writer, function, writer.forms
        self.body = plain_loops.fitted(_pruned(function.body), writer.language)
        self.used, self.declared = _used(self.body), set(_parameters(function))
        # A local variable must not hide a table, whose name is in capitals.
        self.names = Names(writer.reserved | {name for name in writer.members.taken if name.isupper()})
        if function.takes_list:
            self.names.taken |= _LIST_NAMES

    def _give_name(self, variable: Variable) -> None:
        self.writer.names[variable] = self.writer.forms["variable"].format(name=self.names.new(variable.name))

    def lines(self) -> list[str]:
        writer, function, forms = self.writer, self.function, self.writer.forms
        # The callees come first, since an array that is passed to one gets another name there.
        for part in each_expression(self.body):
            if part.op == "call":
                writer.write(part.detail)
        for variable in dict.fromkeys(_parameters(function) + self.used):
            if variable.role not in ("field", "table", "counter"):
                self._give_name(variable)
        parameters, lines = self._parameter_texts(), self._block(self.body)
        if self._returned_list() and self.body[-1:] != [Statement("return")]:
            lines += self._statement(Statement("return"))
        start = self._start()
        # Only C has this form, and its functions need none of the lines of `_start`.
        if "unused" in forms:
            start = [forms["unused"].format(name=name) for name in self._unused(parameters, lines)]
        return [*self._comment(), self._head(parameters), *self._inside(start + lines), *self._end()]

    def _result_type(self) -> str:
        """Return the type of the number that the function returns, or "" if it returns no number."""
        result = self.function.result
        return self.writer.type_of(result) if result and result.length is None else ""

    def _returned_list(self) -> str:
        """Return the text with which a public shuffle returns its list, or "" where it returns nothing."""
        is_public_shuffle = self.function.public_name and self.function.gives == "list"
        return self.forms.get("returned list", "") if is_public_shuffle else ""

    def _comment(self) -> list[str]:
        function, remarks = self.function, [self.function.source.__doc__ or ""]
        if function.public_name:
            remarks.append(self.writer.language.remarks.get(self._result_type(), ""))
            remarks.append(self.forms.get(f"{function.gives} remark", ""))
        return comment(" ".join(remarks), self.writer.language)

    def _parameter_texts(self) -> list[str]:
        writer, function = self.writer, self.function
        texts = [writer.form("parameter" if p.length is None else "array parameter", p) for p in _parameters(function)]
        if function.list_place is not None:
            texts.insert(function.list_place, writer.list_form(function, "parameter"))
        if "state parameter" in self.forms and (function.uses_state or function.public_name):
            texts.insert(0, self.forms["state parameter"])
        return [text for text in texts if text]

    def _head(self, parameters: list[str]) -> str:
        function, forms, name = self.function, self.forms, self.writer.names[self.function]
        type_ = self.writer.language.types.get(self._result_type(), "void")
        form = forms.get("public function", forms["function"]) if function.public_name else forms["function"]
        return form.format(
            type=forms.get("item type") if function.gives == "item" else type_,
            name=forms.get("generic name", "{name}").format(name=name) if function.takes_list else name,
            parameters=", ".join(parameters) or forms.get("no parameters", ""),
        )

    def _start(self) -> list[str]:
        """Return the lines that convert a public function's arguments, and gather a variadic one's values."""
        writer, lines = self.writer, []
        for each in self.function.parameters if self.function.public_name else ():
            if conversion := writer.language.arguments.get(writer.type_of(each)):
                lines.append(self._line(f"{writer.names[each]} = {conversion.format(writer.names[each])}"))
        if self.function.is_variadic and "values start" in self.forms:
            lines.append(self.forms["values start"])
        return lines

    def _unused(self, parameters: list[str], body: list[str]) -> list[str]:
        """Return the names of the parameters that the body never reads, of which a compiler would warn."""
        names = [self.writer.names[each] for each in self.function.parameters if each not in self.used]
        implicit = ["rng"] if parameters[:1] == [self.forms["state parameter"]] else []
        if self.function.takes_list:
            implicit.append("item_count")
        return names + [name for name in implicit if not re.search(rf"\b{name}\b", "".join(body))]

    def _line(self, text: object) -> str:
        return self.forms["statement"].format(text=text)

    def _inside(self, lines: list[str]) -> list[str]:
        return indented(lines or self.forms.get("empty block", "").split())

    def _end(self) -> list[str]:
        return self.forms["end"].split()

    def _declared_before(self, statement: Statement, block: list[Statement]) -> list[Variable]:
        """Return the variables to declare just before this statement of the block.

        A variable is declared in the innermost block that has all its uses, before the first of them.
        """
        due = []
        for variable in dict.fromkeys(_used([statement])):
            if variable.role not in ("local", "length") or variable in self.declared:
                continue
            uses = self.used.count(variable)
            is_only_further_in = any(_used(inner).count(variable) == uses for inner in statement.blocks)
            if _used(block).count(variable) == uses and not is_only_further_in:
                due.append(variable)
        return due

    def _block(self, block: list[Statement]) -> list[str]:
        writer, lines = self.writer, []
        for statement in block:
            for variable in self._declared_before(statement, block):
                self.declared.add(variable)
                target = statement.args[0] if statement.op == "assign" else None
                if target and target.op == "variable" and target.detail is variable:
                    statement = statement._replace(detail=True)  # The assignment itself declares the variable.
                elif variable.length is not None:
                    lines.append(writer.form("array", variable))
                else:
                    zero = writer.literal(0, writer.type_of(variable))
                    lines.append(self._line(f"{writer.form('local', variable)} = {zero}"))
            lines += self._statement(statement)
        return lines

    def _assignment(self, place: Expression, assigned: Expression, declares: bool) -> str:
        """Write an assignment without its terminator. `x = x + y` becomes `x += y` where that needs no conversion."""
        if declares and place.detail.role == "counter":
            self._give_name(place.detail)
        target = self.writer.leaf(place, "changed element")
        value = self.writer.given(assigned, target.type)
        if declares:
            return f"{self.writer.form('local', place.detail)} = {value}"
        is_compound = value.symbol in ("+", "-", "^", "|", "&") and self.writer.language.has_compound_assignment
        if is_compound and (value.operands[0], value.type) == (target.text, target.type):
            return f"{target} {value.symbol}= {value.operands[1]}"
        return f"{target} = {value}"

    def _statement(self, statement: Statement) -> Iterator[str]:
        writer = self.writer
        op, args, blocks, detail = statement
        if op == "assign":
            yield self._line(self._assignment(args[0], args[1], declares=bool(detail)))
        elif op == "do" and args[0].op == "call":
            yield self._line(writer.leaf(args[0]))
        elif op == "do":
            ignored = Variable("ignored", args[0].kind, range=args[0].range)  # Lua allows no bare expression.
            self._give_name(ignored)
            yield self._line(f"{writer.form('local', ignored)} = {writer.given(args[0], writer.type_of(ignored))}")
            if "unused" in writer.forms:
                yield writer.form("unused", ignored)
        elif op == "swap":
            yield self._line(writer.forms["swap"].format(*(writer.given(index, "I32") for index in args)))
        elif op.startswith("return"):
            yield self._line(f"return {self._returned(op, args)}".rstrip())
        elif op == "fail":
            yield writer.forms["fail"].format(message=json.dumps(plain(detail)))
        elif op == "if":
            yield from (*self._if(statement, "if"), *self._end())
        elif op == "while":
            yield writer.forms["while"].format(test=writer.exact(args[0]))
            yield from (*self._inside(self._block(blocks[0])), *self._end())
        elif op == "for":
            yield from self._for(statement)
        elif op != "declare":  # `_block` has declared the array.
            yield self._line(op)  # It is "break" or "continue".

    def _returned(self, op: str, args: tuple[Expression, ...]) -> str:
        """Return the text that follows `return`."""
        writer, result = self.writer, self.function.result
        if op == "return item":
            return writer.forms["item"].format(index=writer.given(args[0], "I32"))
        if op == "return picked":
            return writer.leaf(args[0]).text
        if op != "return":  # It is "return zero" or "return none".
            return writer.forms[op.removeprefix("return ")]
        if not (args and result):
            return self._returned_list()
        if (
            result in writer.narrow_results
            and writer.exact(args[0]).type != "I32"
            and not args[0].within(-(2**31), 2**31 - 1)
        ):
            return writer.apply("narrow", "I53", [writer.exact(args[0])]).text
        value = writer.given(args[0], writer.type_of(result))
        conversion = writer.language.results.get(writer.type_of(result), "{0}") if self.function.public_name else "{0}"
        return conversion.format(value, has_arguments=writer.literal(bool(self.function.parameters), "BOOL"))

    def _if(self, statement: Statement, form: str) -> Iterator[str]:
        yes, no = statement.blocks
        yield self.forms[form].format(test=self.writer.exact(statement.args[0]))
        yield from self._inside(self._block(yes))
        if [each.op for each in no] == ["if"] and not self._declared_before(no[0], no):
            yield from self._if(no[0], "else if")
        elif other := self._block(no):
            yield from (self.forms["else"], *indented(other))

    def _for(self, statement: Statement) -> Iterator[str]:
        counter, outer = statement.args[0].detail, set(self.names.taken)
        self._give_name(counter)
        counter_name = self.names.taken - outer
        yield self._counting_head(statement) if self.writer.language.max_counter else self._stepping_head(statement)
        yield from (*self._inside(self._block(statement.blocks[0])), *self._end())
        self.names.taken -= counter_name  # The next loop may use it again.

    def _stepping_head(self, loop: Statement) -> str:
        """Write the head of a `for` in C's style."""
        writer, stride = self.writer, loop.detail
        counter, start, test = loop.args
        name, type_ = writer.names[counter.detail], writer.type_of(counter.detail)
        sign = "+" if stride > 0 else "-"
        step = f"{name}{sign * 2}" if abs(stride) == 1 else f"{name} {sign}= {writer.literal(abs(stride), type_)}"
        first = f"{writer.form('local', counter.detail)} = {writer.given(start, type_)}"
        return f"for ({first}; {writer.exact(test)}; {step}) {{"

    def _counting_head(self, loop: Statement) -> str:
        """Write the head of a `for` that only counts, as those of Lua and GDScript do."""
        writer, stride = self.writer, loop.detail
        counter, start, _ = loop.args
        stop = plain_loops.stop_of(loop)
        last = arithmetic("add", stop, const(-1 if stride > 0 else 1))
        ends = {name: writer.given(x, "I53") for name, x in (("start", start), ("stop", stop), ("last", last))}
        step = "" if stride == 1 else f", {stride}"
        return self.forms["for"].format(name=writer.names[counter.detail], step=step, **ends)
