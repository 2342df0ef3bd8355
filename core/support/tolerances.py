"""How close two weights or scores must be to count as equal."""

EPSILON = 1e-6  # J48's tolerance. Under any algorithm, a node that weighs less is empty.
TIE = 1e-9  # The tolerance of the other algorithms.
CART_TIE = 1e-12  # Gains of Gini's index on many rows lie closer together than those of entropy.
TINY = 2.2250738585072014e-308  # the least normal float, for a tolerance that lets only 0 be empty
