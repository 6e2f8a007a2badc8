"""Hard shapes of SPIR-V modules. Hard graphs have a benchmark of their own, in bench/flow."""

from array import array
from collections.abc import Callable
from enum import IntEnum
from itertools import pairwise

from common import Refused, Shapes, far

Op = IntEnum(
    "Op",
    {
        "SourceContinued": 2, "Source": 3, "Name": 5, "String": 7, "Extension": 10,
        "MemoryModel": 14, "EntryPoint": 15, "ExecutionMode": 16, "Capability": 17,
        "TypeVoid": 19, "TypeBool": 20, "TypeInt": 21, "TypeArray": 28, "TypeStruct": 30,
        "TypePointer": 32, "TypeFunction": 33, "Constant": 43, "ConstantComposite": 44,
        "SpecConstant": 50, "SpecConstantOp": 52, "Function": 54, "FunctionEnd": 56,
        "FunctionCall": 57, "Variable": 59, "Load": 61, "Store": 62, "AccessChain": 65,
        "Decorate": 71, "CompositeExtract": 81, "CompositeInsert": 82, "CopyObject": 83,
        "IAdd": 128, "IEqual": 170, "Phi": 245, "Label": 248, "Branch": 249,
        "BranchConditional": 250, "Switch": 251, "Return": 253,
    },
)  # fmt: skip
WORKGROUP, PRIVATE = 4, 6
MAIN, VOID, BOOL, INT, SIGNATURE, POINTER, ONE, SHARED, FIRST_FREE = range(1, 10)
LETTERS = 0x61616161


class Module:
    """A compute shader with a shared integer, written word by word."""

    def __init__(self) -> None:
        """Start with what every shape needs."""
        self.words = array("I", [0x07230203, 0x10000, 0, 0, 0])
        self.bound = FIRST_FREE
        self.add(Op.Capability, 1)
        self.add(Op.MemoryModel, 0, 1)
        self.add(Op.EntryPoint, 5, MAIN, 0x6E69616D, 0)
        self.add(Op.ExecutionMode, MAIN, 17, 1, 1, 1)
        self.add(Op.TypeVoid, VOID)
        self.add(Op.TypeBool, BOOL)
        self.add(Op.TypeInt, INT, 32, 1)
        self.add(Op.TypeFunction, SIGNATURE, VOID)
        self.add(Op.TypePointer, POINTER, WORKGROUP, INT)
        self.add(Op.Constant, INT, ONE, 1)
        self.add(Op.Variable, POINTER, SHARED, WORKGROUP)

    def add(self, op: Op, *operands: int) -> None:
        """Add an instruction."""
        self.words.extend([(len(operands) + 1) << 16 | op, *operands])

    def new(self) -> int:
        """A fresh id."""
        self.bound += 1
        return self.bound - 1

    def declare(self, op: Op, *operands: int) -> int:
        """Add an instruction with a result but no type."""
        self.add(op, self.new(), *operands)
        return self.bound - 1

    def value(self, op: Op, ty: int, *operands: int) -> int:
        """Add an instruction with a type and a result."""
        self.add(op, ty, self.new(), *operands)
        return self.bound - 1

    def begin(self, function: int = MAIN) -> int:
        """Start a function, and return its first label."""
        self.add(Op.Function, VOID, function, 0, SIGNATURE)
        return self.declare(Op.Label)

    def end(self, result: int = ONE) -> None:
        """End a function by storing a value."""
        self.add(Op.Store, SHARED, result)
        self.add(Op.Return)
        self.add(Op.FunctionEnd)


def module(fill: Callable[[Module, int], None]) -> Callable[[int], bytes]:
    """Turn a function that fills a module into one that gives its bytes."""

    def make(count: int) -> bytes:
        it = Module()
        fill(it, count)
        it.words[3] = it.bound
        return it.words.tobytes()

    return make


def chain(op: Op, *operands: int) -> Callable[[int], bytes]:
    """Instructions that each take the one before."""

    def fill(m: Module, count: int) -> None:
        m.begin()
        value = m.value(Op.Load, INT, SHARED)
        for _ in range(count):
            value = m.value(op, INT, value, *operands)
        m.end(value)

    return module(fill)


@module
def specialized(m: Module, count: int) -> None:
    """Specialization constants that each add the one before to itself."""
    value = m.value(Op.SpecConstant, INT, 1)
    for _ in range(count):
        value = m.value(Op.SpecConstantOp, INT, Op.IAdd, value, value)
    m.begin()
    m.end(value)


@module
def pointers(m: Module, count: int) -> None:
    """Access chains without indices, each with a load."""
    m.begin()
    pointer = SHARED
    for _ in range(count):
        pointer = m.value(Op.AccessChain, POINTER, pointer)
        m.add(Op.Store, pointer, m.value(Op.Load, INT, pointer))
    m.end()


@module
def globals_(m: Module, count: int) -> None:
    """Globals that all have one name."""
    variables = []
    for _ in range(count):
        m.add(Op.Name, m.bound, LETTERS, 0)
        variables.append(m.value(Op.Variable, POINTER, WORKGROUP))
    m.begin()
    for variable in variables:
        m.add(Op.Store, variable, ONE)
    m.end()


@module
def calls(m: Module, count: int) -> None:
    """Functions that each call the one before twice."""
    callee = None
    for function in [*(m.new() for _ in range(count)), MAIN]:
        m.begin(function)
        for _ in range(2):
            if callee:
                m.value(Op.FunctionCall, VOID, callee)
        m.end()
        callee = function


@module
def switch(m: Module, count: int) -> None:
    """One switch, whose cases meet in a phi."""
    entry, selector = m.begin(), m.value(Op.Load, INT, SHARED)
    labels, join = [m.new() for _ in range(count)], m.new()
    m.add(Op.Switch, selector, join, *(word for case in enumerate(labels) for word in case))
    pairs = [ONE, entry]
    for label in labels:
        m.add(Op.Label, label)
        pairs += [m.value(Op.Load, INT, SHARED), label]
        m.add(Op.Branch, join)
    m.add(Op.Label, join)
    m.end(m.value(Op.Phi, INT, *pairs))


@module
def phis(m: Module, count: int) -> None:
    """One loop whose many phis trade places."""
    entry, header, after = m.begin(), m.new(), m.new()
    m.add(Op.Branch, header)
    m.add(Op.Label, header)
    values = [m.new() for _ in range(count + 1)]
    for value, following in pairwise(values):
        m.add(Op.Phi, INT, value, ONE, entry, following, header)
    m.add(Op.Load, INT, values[-1], SHARED)
    m.add(Op.BranchConditional, m.value(Op.IEqual, BOOL, values[0], ONE), header, after)
    m.add(Op.Label, after)
    m.end()


@module
def jumps(m: Module, count: int) -> None:
    """Blocks that branch anywhere."""
    m.begin()
    labels = [m.new() for _ in range(count + 1)]
    m.add(Op.Branch, labels[0])
    for number in range(count):
        m.add(Op.Label, labels[number])
        condition = m.value(Op.IEqual, BOOL, m.value(Op.Load, INT, SHARED), ONE)
        m.add(Op.BranchConditional, condition, labels[far(number, count)], labels[number + 1])
    m.add(Op.Label, labels[-1])
    m.end()


@module
def doubling(m: Module, depth: int) -> None:
    """Structs and constants that each hold the one before twice."""
    ty, value = INT, ONE
    for _ in range(depth):
        ty = m.declare(Op.TypeStruct, ty, ty)
        value = m.value(Op.ConstantComposite, ty, value, value)
    variable = m.value(Op.Variable, m.declare(Op.TypePointer, PRIVATE, ty), PRIVATE, value)
    m.begin()
    changed = m.value(Op.CompositeInsert, ty, m.value(Op.Load, INT, SHARED), value, *[0] * depth)
    m.add(Op.Store, variable, changed)
    m.end(m.value(Op.CompositeExtract, INT, m.value(Op.Load, ty, variable), *[1] * depth))


@module
def source(m: Module, count: int) -> None:
    """Source text in many pieces."""
    m.add(Op.Source, 2, 450, m.declare(Op.String, LETTERS, 0), LETTERS, 0)
    for _ in range(count):
        m.add(Op.SourceContinued, *[LETTERS] * 16, 0)
    m.begin()
    m.end()


@module
def entry_points(m: Module, count: int) -> None:
    """Vertex shaders beside the compute shader, each with a function of its own."""
    for number in range(count):
        function = m.new()
        m.add(Op.EntryPoint, 0, function, int.from_bytes(f"{number:04x}".encode()), 0)
        m.begin(function)
        m.end()
    m.begin()
    m.end()


@module
def sparse_ids(m: Module, bound: int) -> None:
    """Nothing but a high bound."""
    m.bound = bound
    m.begin()
    m.end()


SHAPES: Shapes = {
    "chain.spv": (30_000, chain(Op.IAdd, ONE)),
    "copies.spv": (30_000, chain(Op.CopyObject)),
    "specialized.spv": (10_000, specialized),
    "pointers.spv": (10_000, pointers),
    "globals.spv": (5000, globals_),
    "calls.spv": (3000, calls),
    "switch.spv": (1600, switch),
    "phis.spv": (3000, phis),
    "jumps.spv": (5000, jumps),
    "doubling.spv": (25, doubling),
    "source.spv": (20_000, source),
    "entry-points.spv": (1000, entry_points),
}

REFUSED: Refused = {
    "ids.spv": lambda: sparse_ids(1 << 31),
    "nesting.spv": lambda: doubling(10_000),
}
