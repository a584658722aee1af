"""The numerical core: `fit.fit` takes a `Dataset` and a `FitSpec`. It knows no table and no document."""
