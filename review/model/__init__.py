"""Review by a language model: rolls, merging, verification, cost and caching."""
