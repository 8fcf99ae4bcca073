"""Integer arithmetic in the user's functions gives Python's result or NumPy's, or else fails.

Numba's own rules, which its library still gets, give other values. `kinds` has the types,
`inference` gives each operation its result's type, `roundings`, `shifts` and `demands` find which
results need a check, and `lowering` has `arithmetic`, `conversions` and `either` make the code.
"""
