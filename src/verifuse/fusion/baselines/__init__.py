"""The published methods, as published. They refuse what they do not define."""

from verifuse.errors import VerifuseError
from verifuse.fusion.baselines import sdtd, voting
from verifuse.fusion.claims import Claims
from verifuse.fusion.decided import Judgement
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.options import FusionOptions
from verifuse.fusion.rules import blocks
from verifuse.fusion.rules.coding import code_rules
from verifuse.fusion.rules.enforcement import enforce
from verifuse.inference.partitions import Local, Partitions, only

METHODS = ("sdtd", *voting.WEIGHTS, *(f"{name}+clean" for name in voting.WEIGHTS))


def judge(partitions: Partitions[Claims], encoding: Encoding, options: FusionOptions) -> Judgement:
    method = options.method
    averaged = [name for name, policy in options.policy.items() if policy == "mean" and method == "sdtd"]
    undefined = {
        "--checked or --answers": len(encoding.heard),
        "--ask": options.ask,
        "--policy": len(options.policy) > len(averaged),
        "--together": options.together,
        "--trust": options.trust,
        "--time": encoding.layout.time,
        "--scheduler": not isinstance(partitions, Local),
    }
    for option in (option for option, given in undefined.items() if given):
        raise VerifuseError(f"The method {method} does not define {option}. Leave it out, or use the default method.")
    if options.rule and method in voting.WEIGHTS:
        raise VerifuseError(f"The method {method} knows no rules. Use {method}+clean, which repairs its result.")
    claims = only(partitions)
    decided, weights = voting.vote(claims, method.partition("+")[0], 1 if method == "sdtd" else options.iterations)
    book = code_rules(options.rule, Local([decided]), encoding)
    rules = [rule.given for rule in book.rules]
    if method == "sdtd":
        numbers = [encoding.layout.columns.index(name) for name in averaged]
        decided, weights = sdtd.discover(decided, book, numbers, options.iterations)
        return Judgement(Local([decided]), [weights] * len(claims.columns), rules=rules)
    # The cost-based repair of Bohannon et al. (2005): cells that rules equate take the value that costs least.
    repaired = enforce(Local([blocks.revise(decided, book, blocks.as_decided)]), book)
    return Judgement(repaired, [weights] * len(claims.columns), rules=rules)
