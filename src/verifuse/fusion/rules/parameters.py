"""The numbers of inference under rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RuleParameters:
    """Those that only rank kinds of evidence, or only bound the cost, say so. The others were chosen on the rule and
    repair sets of the benchmarks."""

    rounds: int = 2
    """Of belief propagation, over all rules."""
    policy_odds: float = 10.0
    """The log-odds of a policy's choice: only a rule's other rows can overturn it."""
    claim_odds: float = 30.0
    fact_odds: float = 60.0
    check_odds: float = 120.0
    """These three rank the evidence: the most log-odds that claims reach, those of a rule's constant, and a check's."""
    move_odds: float = 0.7
    """The odds of a left side that nobody claimed. Below 1, so that of two equal explanations a wrong right side is
    preferred to a wrong left side."""
    misfit: float = 0.5
    """A row is offered other left sides if its group makes its right side this much less likely."""
    most_moves: int = 16
    """Bounds cost: a value that leads in more groups than this offers none of them."""
    leading_values: int = 4
    """Bounds cost: a group speaks for this many of its values."""
    least_chance: float = 1e-4
    least_support: float = 1e-3
    least_message: float = 0.01
    """These three bound cost: smaller probabilities, log-odds of a group, and log-odds of a message are dropped."""

    passes: int = 4
    """Cycles of rules get this many passes to settle. After that, cells that still break a rule are only blanked."""
    least_weight: float = 0.01
    """What changing a cell costs, however doubtful it is."""
    blanking_cost: float = 3.0
    """A cell is left blank only where filling it would overturn more than this many believed cells, or any if it was
    blank before."""

    lone_error: float = 0.05
    """In a repair, how often a cell is taken to be wrong where no group can show it."""
    left_share: float = 0.25
    """The share of a rule's violations that are put down to its left side: users write the surer column there."""
    lone_votes: float = 10.0
    """The votes that it takes to show that a left side is cleaner than `lone_error`."""
    least_share: float = 0.01
    """In a repair, the least log-odds that a row has for its own value."""

    most_overturned: float = 0.2
    """The share of the undisputed cells that a rule may change, as docs/rules.md promises."""
    most_repaired: float = 0.75
    few_repaired: int = 20
    """The same for a repair, which may always change a few."""


PARAMETERS = RuleParameters()
