"""Intersection of a polygon in coefficient space with linear constraints."""

from collections.abc import Sequence

from flint import fmpq

from lsqgui.fitting.solvers.exact.constraints import Constraint

Vertex = tuple[fmpq, fmpq]


def clip_polygon(polygon: Sequence[Vertex], constraints: Sequence[Constraint]) -> list[Vertex]:
    """Clip a convex `polygon` of (b, a) vertices to `constraints` with the Sutherland–Hodgman algorithm.

    The arithmetic is exact, so an equality constraint leaves a line segment.
    """
    vertices = list(polygon)
    for constraint in constraints:
        for sign in (1, -1) if constraint.is_equality else (1,):
            slacks = [constraint.compute_slack(vertex) * sign for vertex in vertices]
            clipped = []
            for index, (vertex, slack) in enumerate(zip(vertices, slacks, strict=True)):
                previous, previous_slack = vertices[index - 1], slacks[index - 1]
                if slack * previous_slack < 0:
                    fraction = previous_slack / (previous_slack - slack)
                    clipped.append(
                        (
                            previous[0] + fraction * (vertex[0] - previous[0]),
                            previous[1] + fraction * (vertex[1] - previous[1]),
                        )
                    )
                if slack >= 0:
                    clipped.append(vertex)
            vertices = clipped
    return vertices
