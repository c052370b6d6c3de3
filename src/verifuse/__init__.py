"""Turn many sources' conflicting tables into one trusted table."""

from importlib import import_module
from typing import TYPE_CHECKING

from verifuse.errors import VerifuseError

if TYPE_CHECKING:
    from verifuse.commands.aggregate import aggregate
    from verifuse.commands.evaluate import evaluate
    from verifuse.commands.explain import explain
    from verifuse.commands.fuse import fuse
    from verifuse.commands.lookup import Lookup, lookup
    from verifuse.commands.match import match
    from verifuse.commands.merge import merge
    from verifuse.commands.reconcile import reconcile
    from verifuse.commands.repair import repair
    from verifuse.commands.review import review
    from verifuse.commands.rules import rules
    from verifuse.commands.simulate import simulate

__all__ = [
    "Lookup",
    "VerifuseError",
    "aggregate",
    "evaluate",
    "explain",
    "fuse",
    "lookup",
    "match",
    "merge",
    "reconcile",
    "repair",
    "review",
    "rules",
    "simulate",
]


def __getattr__(name: str) -> object:
    """Load a command on first use, so that the command line starts without Polars or SciPy."""
    if name not in __all__:
        raise AttributeError(f"module 'verifuse' has no attribute {name!r}")
    return getattr(import_module(f"verifuse.commands.{name.lower()}"), name)


def __dir__() -> list[str]:
    return __all__
