"""Which earlier cells a cell needs, judged by the names that each one reads and binds."""

import ast
import symtable
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

_SCOPES = (ast.Lambda, ast.GeneratorExp, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MUTATING_METHODS = {"add", "append", "extend", "insert", "pop", "remove", "sort", "update"}


@dataclass
class Names:
    """The global names that a cell reads before binding them, binds, and changes in place."""

    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)


def parse_cell(source: str) -> list[ast.stmt]:
    """A cell's statements, with IPython's magics turned into calls."""
    try:
        return ast.parse(TransformerManager().transform_cell(source)).body
    except SyntaxError:
        return []  # Running the cell reports this better than we could.


def _in_order(statements: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Unroll each loop once, so that its variable does not look like an earlier cell's."""
    for statement in statements:
        if isinstance(statement, ast.For):
            yield ast.copy_location(ast.Assign([statement.target], statement.iter), statement)
            yield from _in_order([*statement.body, *statement.orelse])
        else:
            yield statement


class _Generators(ast.NodeTransformer):
    """From Python 3.12 a comprehension has no symbol table of its own, but a generator has."""

    def visit(self, node: ast.AST) -> ast.AST:
        match self.generic_visit(node):
            case ast.ListComp(item, loops) | ast.SetComp(item, loops):
                return ast.GeneratorExp(item, loops)
            case ast.DictComp(key, ast.expr() as value, loops):
                return ast.GeneratorExp(ast.Tuple([key, value], ast.Load()), loops)
        return node


def _globals_read(scope: symtable.SymbolTable) -> set[str]:
    symbols = scope.get_symbols()
    here = {each.get_name() for each in symbols if each.is_referenced() and each.is_global()}
    return here.union(*map(_globals_read, scope.get_children()))


def _outer_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _outer_nodes(child)


def _owner(node: ast.expr) -> set[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


@lru_cache(maxsize=256)  # A page asks about each of its cells several times.
def names_in(source: str) -> Names:
    """What one cell does with global names."""
    names = Names()
    for statement in _in_order(parse_cell(source)):
        scope = symtable.symtable(ast.unparse(_Generators().visit(statement)), "<cell>", "exec")
        names.reads |= _globals_read(scope) - names.binds
        for node in _outer_nodes(statement):
            match node:
                case ast.AugAssign(target=target):
                    names.reads |= _owner(target) - names.binds
                case ast.Name(ctx=ast.Store()):
                    names.binds.add(node.id)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    names.binds.add(node.name)
                case ast.alias():
                    names.binds.add(node.asname or node.name.split(".")[0])
                case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                    names.changes |= _owner(node)
                case ast.Call(func=ast.Attribute() as method) if method.attr in _MUTATING_METHODS:
                    names.changes |= _owner(method)
    return names


def cells_needed(sources: Sequence[str], wanted: Collection[int]) -> list[int]:
    """The positions of the cells to run for the wanted ones. The first cell always runs.

    >>> cells_needed(["import math", "a = 1", "b = 2", "math.sqrt(b)"], wanted=[3])
    [0, 2, 3]
    """
    chosen: list[int] = []
    unbound: set[str] = set()
    for position in range(max(wanted), -1, -1):
        names = names_in(sources[position])
        if position == 0 or position in wanted or unbound & (names.binds | names.changes):
            chosen.insert(0, position)
            unbound = (unbound - names.binds) | names.reads
    return chosen
