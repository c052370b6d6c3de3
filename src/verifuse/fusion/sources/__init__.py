"""How sources err: the `models`, and their fit (`independent`, `correlated`, `copiers`) to a `sample` of the cells."""
