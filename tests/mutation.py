"""Mutation testing: python -m tests.mutation [--seed N] [--count 200] [--jobs 2] [--only ID ...]

`--under api cli` restricts it to those paths in the package. Each mutant is compiled in memory in a forked process, so
the checkout is never changed. Requires Unix.
"""

import argparse
import ast
import copy
import importlib
import json
import os
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter, namedtuple
from importlib.machinery import SourceFileLoader
from pathlib import Path

import coverage
import pytest

SOURCE_PATTERNS = [
    *(
        f"{package}/**/*.py"
        for package in ("fitting", "analysis", "expressions", "data", "document", "editing", "report")
    ),
    *(f"{package}/**/*.py" for package in ("api", "cli", "options", "lessons")),
    *(f"plot/{name}.py" for name in ("marks/basic", "marks/scatter_layer", "marks/density", "core/axes_transform")),
    *(f"plot/figures/{name}.py" for name in ("scatter", "residuals")),
]
EXCLUDED_PATHS = ["document/examples.py"]
# Subprocesses do not load the mutant, and the random-input GUI test is slow and checks no values.
TEST_FILTER = (
    "not (test_monkey or loads_no_qt or version_and_help or needs_no_display or windows_are_killed or stale_display)"
)
PRELOADED_MODULES = (
    "scipy.stats scipy.optimize statsmodels.api flint hypothesis openpyxl ziamath pyqtgraph PySide6.QtTest"
)
PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1] / "lsqgui"
OPERATOR_PAIRS = "Add Sub, Mult Div, Lt LtE, Gt GtE, Eq NotEq, Is IsNot, In NotIn, And Or, BitAnd BitOr, LShift RShift"
REPLACEMENTS = {"Pow": "Mult", "FloorDiv": "Mult", "Mod": "FloorDiv", "MatMult": "Mult"}
for pair in map(str.split, f"{OPERATOR_PAIRS}, min max, minimum maximum, argmin argmax".split(",")):
    REPLACEMENTS |= dict([pair, pair[::-1]])
DELETABLE_STATEMENTS = (
    ast.Assign | ast.AugAssign | ast.Expr | ast.Return | ast.Raise | ast.Break | ast.Continue | ast.Delete
)

Mutant = namedtuple("Mutant", "id path tree node replacement lines")


def generate_replacements(node, in_function):
    """Yield each mutation of the AST `node`. Statements are deleted only if `in_function`."""

    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op).__name__ in REPLACEMENTS:
            yield copy.replace(node, op=getattr(ast, REPLACEMENTS[type(op).__name__])())
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                yield copy.replace(
                    node, ops=[*ops[:index], getattr(ast, REPLACEMENTS[type(op).__name__])(), *ops[index + 1 :]]
                )
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.Invert()):
            yield node.operand
        case ast.Constant(value=bool(value)):
            yield copy.replace(node, value=not value)
        case ast.Constant(value=int(value) | float(value)):
            yield copy.replace(node, value=value + 1 if isinstance(value, int) or not value else value * 2)
        case ast.Name(id=name, ctx=ast.Load()) if name in ("min", "max"):
            yield copy.replace(node, id=REPLACEMENTS[name])
        case ast.Attribute(attr=name) if name in REPLACEMENTS:
            yield copy.replace(node, attr=REPLACEMENTS[name])
        case ast.IfExp():
            yield copy.replace(node, body=node.orelse, orelse=node.body)
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if in_function and isinstance(node, DELETABLE_STATEMENTS) and not is_docstring:
        yield ast.copy_location(ast.Pass(), node)


def find_mutation_sites(node, lines=None, in_function=False):
    """Yield (node, replacement, lines) for each mutation under `node`.

    `lines` is the line range of the enclosing statement, or None for code that runs at import.
    """
    if in_function and isinstance(node, ast.stmt):
        lines = range(node.lineno, node.end_lineno + 1)
    yield from ((node, replacement, lines) for replacement in generate_replacements(node, in_function))
    for name, value in ast.iter_fields(node):
        child_in_function = in_function or (isinstance(node, ast.FunctionDef) and name == "body")
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and name not in ("annotation", "returns"):
                yield from find_mutation_sites(child, lines, child_in_function)


def generate_mutants():
    """Yield every mutant of the selected source files, with the ID "path:line.ordinal"."""
    for path in sorted(
        {path for pattern in SOURCE_PATTERNS for path in PACKAGE_DIRECTORY.glob(pattern)}
        - {PACKAGE_DIRECTORY / excluded for excluded in EXCLUDED_PATHS}
    ):
        tree, counts_by_line = ast.parse(path.read_bytes()), Counter()
        for node, replacement, lines in find_mutation_sites(tree):
            counts_by_line[node.lineno] += 1
            mutant_id = (
                f"{path.relative_to(PACKAGE_DIRECTORY).with_suffix('')}:{node.lineno}.{counts_by_line[node.lineno]}"
            )
            yield Mutant(mutant_id, str(path), tree, node, replacement, lines)


def install_mutant(mutant):
    """Patch the import system to load the mutated code instead of the file `mutant.path`."""

    class NodeReplacer(ast.NodeTransformer):
        def visit(self, node):
            return mutant.replacement if node is mutant.node else self.generic_visit(node)

    code, original_get_code = compile(NodeReplacer().visit(mutant.tree), mutant.path, "exec"), SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda loader, name: (
        code if loader.path == mutant.path else original_get_code(loader, name)
    )


class PlanPlugin:
    """A pytest plugin that runs the tests in `plan` in order, or all tests if it is empty, each with a timeout.

    `plan` maps test IDs to durations in seconds. The ID of the running test is written to `log_path`.
    """

    def __init__(self, plan, log_path, tracer):
        self.plan, self.log_path, self.tracer, self.durations = plan, log_path, tracer, Counter()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items_by_id = {item.nodeid: item for item in items}
        items[:] = [items_by_id[test_id] for test_id in self.plan or items_by_id]

    def pytest_runtest_logstart(self, nodeid):
        self.log_path.write_text(nodeid)
        signal.alarm(round(20 + 5 * self.plan.get(nodeid, 60)))  # unhandled SIGALRM also terminates C code
        if self.tracer:
            self.tracer.switch_context(nodeid)

    def pytest_runtest_logreport(self, report):
        self.durations[report.nodeid] += report.duration


def fork_pytest(temp_directory, plan, mutant=None):
    """Run the tests in `plan` against `mutant` in a child process, and return its PID.

    With an empty `plan`, run all tests and record their durations and line coverage in `temp_directory`.
    """
    sys.stdout.flush()
    if pid := os.fork():
        return pid
    try:
        (log_path := temp_directory / f"{os.getpid()}.test").write_text("an import")
        output_fd = os.open(log_path.with_suffix(".out"), os.O_WRONLY | os.O_CREAT)
        for stream_fd in (1, 2):
            os.dup2(output_fd, stream_fd)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
        signal.alarm(120)
        tracer = None if plan else coverage.Coverage(str(temp_directory / "lines"), include=f"{PACKAGE_DIRECTORY}/*")
        if tracer:
            tracer.set_option("run:core", "ctrace")  # the default core cannot record which test ran a line
            tracer.start()
        if mutant:
            install_mutant(mutant)
        plugin, files = PlanPlugin(plan, log_path, tracer), sorted({test_id.split("::")[0] for test_id in plan})
        options = [
            "-xq",
            "-n0",
            "-k",
            TEST_FILTER,
            "-p",
            "no:cacheprovider",
            "-W",
            "ignore::pytest.PytestAssertRewriteWarning",
        ]
        status = pytest.main(
            [*options, f"--tb={'no' if mutant else 'short'}", f"--basetemp={log_path}s", *files], [plugin]
        )
        if tracer:
            tracer.stop()
            tracer.save()
            (temp_directory / "seconds").write_text(json.dumps(plugin.durations))
        sys.stdout.flush()
        os._exit(status)
    finally:
        os._exit(3)


def check_baseline(temp_directory, plan):
    """Run the tests in `plan` without a mutant, and exit with their output if they fail."""
    pid, status = os.waitpid(fork_pytest(temp_directory, plan), 0)
    if status:
        sys.exit((temp_directory / f"{pid}.out").read_text() + "\nThe tests fail without any mutant.")


def build_test_plan(mutant, durations, coverage_data):
    """Return the `durations` of the tests that cover `mutant`.

    For code that runs at import, return all tests, with those that cover its file first.
    """
    contexts_by_line = coverage_data.contexts_by_lineno(mutant.path)
    covering_tests = {
        test_id for line in mutant.lines or contexts_by_line for test_id in contexts_by_line.get(line, ())
    }
    if mutant.lines and "" not in covering_tests:  # the context "" is the import of the tests
        return {test_id: durations[test_id] for test_id in durations if test_id in covering_tests}
    return {
        test_id: durations[test_id] for test_id in sorted(durations, key=lambda test_id: test_id not in covering_tests)
    }


def run_mutants(mutants, job_count, temp_directory):
    """Test `mutants` in `job_count` processes, and yield (mutant, outcome, ID of the last test that ran)."""
    check_baseline(temp_directory, {})
    durations = dict(sorted(json.loads((temp_directory / "seconds").read_text()).items(), key=lambda item: item[1]))
    check_baseline(temp_directory, durations)  # fastest first, the order in which mutants run them
    print(f"{len(durations)} tests pass without a mutant.", file=sys.stderr)
    (coverage_data := coverage.CoverageData(str(temp_directory / "lines"))).read()
    pending, running, start_time = mutants[::-1], {}, time.monotonic()
    while pending or running:
        if pending and len(running) < job_count:
            if plan := build_test_plan(mutant := pending.pop(), durations, coverage_data):
                running[fork_pytest(temp_directory, plan, mutant)] = mutant
            else:
                yield mutant, "not reached", ""
            continue
        pid, status = os.wait()
        outcome = {0: "survived", -signal.SIGALRM: "timed out"}.get(os.waitstatus_to_exitcode(status), "killed")
        yield running.pop(pid), outcome, (temp_directory / f"{pid}.test").read_text()
    print(f"{(time.monotonic() - start_time) / len(mutants):.1f} s a mutant", file=sys.stderr)


def main():
    """Run a random sample of mutants, and print the survivors and the count of each outcome."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--seed", 0), ("--count", 200), ("--jobs", 2)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--under", nargs="+", default=[""], metavar="PREFIX")
    options, outcome_counts = parser.parse_args(), Counter()
    mutants_by_id = {mutant.id: mutant for mutant in generate_mutants() if mutant.id.startswith(tuple(options.under))}
    if not mutants_by_id:
        parser.error(f"no mutant is under {options.under}")
    selected_ids = options.only or random.Random(options.seed).sample(
        list(mutants_by_id), min(options.count, len(mutants_by_id))
    )
    mutants = [mutants_by_id[name] for name in selected_ids]
    os.chdir(PACKAGE_DIRECTORY.parent)
    with tempfile.TemporaryDirectory() as temp_directory:
        os.environ.update(
            OPENBLAS_NUM_THREADS="1", QT_QPA_PLATFORM="offscreen", HYPOTHESIS_STORAGE_DIRECTORY=temp_directory
        )
        for name in PRELOADED_MODULES.split():
            importlib.import_module(name)
        sys.pycache_prefix, sys.dont_write_bytecode = temp_directory, False
        for mutant, outcome, test_id in run_mutants(mutants, options.jobs, Path(temp_directory)):
            outcome_counts[outcome] += 1
            if outcome in ("killed", "timed out"):
                print(f"  {mutant.id} {outcome} in {test_id[:120]}", file=sys.stderr)
            else:
                change = f"{ast.unparse(mutant.node)} -> {ast.unparse(mutant.replacement)}"
                print(f"{mutant.id}  {os.path.relpath(mutant.path)}:{mutant.node.lineno}  {change}  ({outcome})")
    counts = ", ".join(
        f"{outcome_counts[outcome]} {outcome}" for outcome in ("killed", "timed out", "survived", "not reached")
    )
    print(f"{len(selected_ids)} of {len(mutants_by_id)} mutants: {counts}")


if __name__ == "__main__":
    main()
