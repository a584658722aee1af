"""FLINT's process-wide precision under concurrent use."""

import sys
from concurrent.futures import ThreadPoolExecutor

from flint import ctx, fmpq, fmpq_mat

from lsqgui.fitting.inference import distributions
from lsqgui.fitting.solvers.exact import rationals


def test_threads_do_not_change_each_others_precision():
    hilbert = fmpq_mat(12, 12, [fmpq(1, i + j + 1) for i in range(12) for j in range(12)])
    tasks = [
        lambda: rationals.compute_cholesky_factor(hilbert).tolist(),
        lambda: distributions.compute_f_p_value(3.7, 5, 40),
    ]
    expected, precision, switch_interval = [task() for task in tasks], ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda task: task(), tasks * 200))
    finally:
        sys.setswitchinterval(switch_interval)
    assert ctx.prec == precision
    assert results == expected * 200
