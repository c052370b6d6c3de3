"""How good a result is: against known truth (`truth`), or estimated from a random sample (`audits`)."""
