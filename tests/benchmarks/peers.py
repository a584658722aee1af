"""Other tools' curve fits, at their default settings."""

from scipy import optimize


def fit_with_scipy(function, x, y, start):
    return optimize.curve_fit(function, x, y, start)[0]


def fit_with_lmfit(function, x, y, start):
    import lmfit

    parameters = lmfit.create_params(**{f"p{k}": float(value) for k, value in enumerate(start)})
    result = lmfit.minimize(lambda current: function(x, *current.valuesdict().values()) - y, parameters)
    return list(result.params.valuesdict().values())
