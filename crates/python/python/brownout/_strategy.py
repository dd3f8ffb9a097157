"""A checkpoint strategy of the user's, and what the native part needs to know of one."""

from __future__ import annotations

import enum
import json
import numbers
import operator
import pickle
import random
import sys
import uuid
from collections.abc import Iterable, Mapping
from typing import NamedTuple, NoReturn

from brownout import _arguments
from brownout._native import Access, Device, Error, Program


class Decision(enum.IntEnum):
    """What a hook wants to happen next. False and None stand for CONTINUE, and True for SAVE."""

    CONTINUE = 0
    SAVE = 1
    SAVE_AND_SLEEP = 2


class Wants(NamedTuple):
    """What triggers a strategy's hooks: addresses of instructions, and ranges of memory."""

    places: Iterable[int] = ()
    reads: Iterable[range] = ()
    writes: Iterable[range] = ()


class Costs(NamedTuple):
    """The cycles that the built-in strategies pay, and the bytes of an entry in their logs."""

    voltage_check: int
    lookup: int
    log_entry: int
    apply_entry: int
    save_entry: int
    spill: int
    reload: int
    turn: int
    copy: int
    copy_in_loop: int
    count_down: int
    entry_bytes: int


class Loop(NamedTuple):
    """A loop: its first instruction, those that jump back to it, and its nesting depth from 1."""

    header: int
    latches: list[int]
    depth: int


class Superblock(NamedTuple):
    """Blocks that are likely to run in a row, and the instructions at which they can be left."""

    blocks: list[range]
    exits: list[int]


def costs(text: str) -> Costs:
    return Costs(**json.loads(text))


class Strategy:
    """A checkpoint strategy. Subclass it, and give an instance as the option `strategy`.

    Each run has a copy of its own. Its attributes stand for variables in FRAM: they outlast a
    failure, unless `lose_power` clears them. They have to be picklable, and be all of its state.
    A hook takes no time except in `device.spend`.
    """

    name: str | None = None
    """What results call it; by default the name of its class."""

    choices: Mapping[str, object] = {}
    """The keys of a strategy file: what a checkpoint holds, and what runs beside the hooks."""

    period: int | None = None
    """The cycles from a checkpoint, a failure or the last call to the next call of `on_timer`."""

    threshold: float | None = None
    """The volts at which `on_threshold` is called: once in each charge, and again if lower."""

    longest_save: int = 0
    """With `low-voltage`: the most cycles that hooks add to an instruction and a save after it."""

    fram_bytes: int | None = None
    """The FRAM that it takes now; by default all that it has ever backed up."""

    def wants(self, program: Program) -> Wants | None:
        """Names the places and the memory that trigger its hooks. It is called before any run."""
        return None

    def at_place(self, device: Device) -> Decision | bool | None:
        """The firmware is about to execute the instruction at one of its places."""
        return Decision.SAVE

    def on_timer(self, device: Device) -> Decision | bool | None:
        """`period` cycles have passed."""
        return Decision.SAVE

    def on_threshold(self, device: Device) -> Decision | bool | None:
        """The supply has fallen to its threshold."""
        return Decision.SAVE_AND_SLEEP

    def after_read(self, device: Device, access: Access) -> None:
        """An instruction has read memory."""

    def before_write(self, device: Device, access: Access) -> Decision | bool | None:
        """A write is about to happen. If this saves, it is called for that write again."""
        return Decision.CONTINUE

    def after_write(self, device: Device, access: Access) -> None:
        """A write has changed memory."""

    def before_save(self, device: Device) -> None:
        """A save begins. `device.include` adds memory to the checkpoint."""

    def commit(self) -> None:
        """The checkpoint becomes the valid one. What this does is atomic with that."""

    def after_save(self, device: Device) -> None:
        """The firmware is about to go on after a commit, with no failure between."""

    def lose_power(self) -> None:
        """Power has failed."""

    def recover(self, device: Device) -> None:
        """Power has come, for the first time or again. Any checkpoint is restored after this."""

    def start(self) -> None:
        """The firmware starts from reset, with no checkpoint behind it."""


HOOKS = [name for name, value in vars(Strategy).items() if callable(value)]

# The hooks that are called only for what `wants` names.
WANTED = {
    "at_place": "places",
    "after_read": "reads",
    "before_write": "writes",
    "after_write": "writes",
}


class Recipe:
    """One strategy for one call, as the native part uses it."""

    def __init__(self, original: Strategy) -> None:
        kind = type(original)
        self.original = original
        self.name = kind.__name__ if original.name is None else str(original.name)
        # Its code may have changed since a journal was written, so never reuse runs from one.
        self.identity = uuid.uuid4().hex
        defined = [it for it in HOOKS if getattr(kind, it) is not getattr(Strategy, it)]
        self.hooks = {"wants", *defined}
        self.choices = json.dumps(hyphenated(_arguments.plain({"choices": original.choices})))
        if any(getattr(base, "__slots__", None) for base in kind.__mro__):
            self.refuse("its state has to be in ordinary attributes, and not in __slots__")
        for name in set(HOOKS) & vars(original).keys():
            self.refuse(f"`{name}` is a hook, so it has to be a method of the class")

    def refuse(self, problem: str) -> NoReturn:
        raise Error(f"strategy `{self.name}`: {problem}") from None

    def pickle(self, strategy: Strategy) -> bytes:
        try:
            return pickle.dumps(vars(strategy))
        except (pickle.PicklingError, TypeError, AttributeError) as problem:
            self.refuse(f"each run has a copy of its attributes, so they must pickle: {problem}")

    def unpickle(self, state: bytes) -> Strategy:
        strategy = object.__new__(type(self.original))
        vars(strategy).update(pickle.loads(state))
        return strategy

    def wants(
        self, strategy: Strategy, program: Program
    ) -> tuple[list[int], list[tuple[int, int]], list[tuple[int, int]]]:
        wants = strategy.wants(program)
        if not isinstance(wants, Wants | None):
            self.refuse(f"`wants` has to return brownout.Wants, and not {type(wants).__name__}")
        for hook, field in WANTED.items():
            if hook in self.hooks and (wants is None or getattr(wants, field) is NOTHING):
                self.refuse(f"`{hook}` is never called unless `wants` returns Wants({field}=...)")
        for hook, setting in [("on_timer", "period"), ("on_threshold", "threshold")]:
            if self.hooks == {"wants", hook} and getattr(strategy, setting) is None:
                self.refuse(f"`{hook}` is never called unless `{setting}` is set")
        places, reads, writes = wants or Wants()
        try:
            return [address(it) for it in places], bounds(reads), bounds(writes)
        except (TypeError, ValueError) as problem:
            self.refuse(f"`wants`: {problem}")

    def randomness(self) -> object:
        """The state of the generators that all of the program shares."""
        numpy = sys.modules.get("numpy.random")
        return random.getstate(), numpy and repr(numpy.get_state(legacy=False)["state"]["pos"])

    def refuse_randomness(self, hook: str) -> NoReturn:
        self.refuse(
            f"it is not deterministic: `{hook}` draws from a shared random generator; "
            "keep a random.Random(seed) in an attribute instead"
        )

    def refuse_settings(self, strategy: Strategy) -> NoReturn:
        if not isinstance(strategy.threshold, numbers.Real | None):
            self.refuse(f"`threshold` is {strategy.threshold!r}; give volts, or None")
        counts = {it: getattr(strategy, it) for it in ["period", "longest_save", "fram_bytes"]}
        self.refuse(f"these have to be whole numbers that are not negative: {counts}")


NOTHING = Wants().places


def address(value: int) -> int:
    if not 0 <= operator.index(value) <= 1 << 20:
        raise ValueError(f"{value} is not an address from 0 to 0x100000")
    return operator.index(value)


def bounds(memory: Iterable[range]) -> list[tuple[int, int]]:
    ranges = [memory] if isinstance(memory, range) else list(memory)
    if not all(isinstance(it, range) and it.step == 1 for it in ranges):
        raise TypeError("give memory as a list of ranges, such as program.fram")
    return [(address(it.start), address(it.stop)) for it in ranges]


def hyphenated(table: Mapping[str, object]) -> object:
    """The one value of `table`, with its keys as a strategy file has them."""

    def convert(value: object) -> object:
        if not isinstance(value, dict):
            return value
        return {key.replace("_", "-"): convert(item) for key, item in value.items()}

    return convert(*table.values())


def named(given: object) -> tuple[object, list[Recipe]]:
    """The option `strategy` with names in place of objects, and the recipes of those."""
    recipes: list[Recipe] = []

    def name(value: object) -> object:
        if isinstance(value, type) and issubclass(value, Strategy):
            raise Error(f"`strategy`: give an instance, as in {value.__name__}()")
        if not isinstance(value, Strategy):
            return value
        recipes.append(Recipe(value))
        return recipes[-1].name

    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | set):
        return [name(it) for it in given], recipes
    return name(given), recipes
