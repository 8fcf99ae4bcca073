"""Integer arithmetic in the user's functions gives Python's result or NumPy's, or else fails.

Numba's own rules, which its library still gets, give other values. `kinds` has the types,
and `inference` gives each operation the one that `results` asks for. `roundings`, `shifts` and
`demands` find which need a check. `lowering` has `arithmetic`, `conversions` and `either` make the
code.
"""
