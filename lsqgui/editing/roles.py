"""Assigning the columns, σ and weights of a series. The σ are stored on the columns."""

from dataclasses import replace

from lsqgui.data.series import Series, Sigma
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.data.units import split_name_and_unit
from lsqgui.document.document import Document
from lsqgui.editing.columns import with_sigmas


def replace_current_series(document: Document, current: Series) -> tuple[Series, ...]:
    """Return all series with the current one replaced by `current`. Settings that others shared with it change too."""
    old = document.current_series

    def update_series(series: Series) -> Series:
        if series.x == old.x:
            use_sigma = current.use_sigma_x if series.use_sigma_x == old.use_sigma_x else series.use_sigma_x
            series = replace(series, x=current.x, use_sigma_x=use_sigma)
        if series.y_columns == old.y_columns:
            use_sigma = current.use_sigma_y if series.use_sigma_y == old.use_sigma_y else series.use_sigma_y
            series = replace(series, y=current.y, replicates=current.replicates, use_sigma_y=use_sigma)
        return replace(series, weights=current.weights) if series.weights == old.weights else series

    return tuple(current if k == document.current_index else update_series(s) for k, s in enumerate(document.series))


def is_transferable(document: Document, sigma: Sigma | None, source: int, target: int) -> bool:
    """Return whether a `sigma` stated for column `source` means the same for column `target`."""
    source_unit, target_unit = (split_name_and_unit(document.table.columns[index])[1] for index in (source, target))
    return sigma is None or sigma.kind == "percent" or (sigma.kind == "constant" and source_unit == target_unit)


def _distribute_sigma(document: Document, axes: list[tuple[int, ...]], sigma: Sigma | None) -> dict[int, Sigma | None]:
    """Return the new σ of the current series' columns on one axis, and of other series' that had the same σ."""
    columns, current = document.table.columns, axes[document.current_index]
    old_sigma = columns[current[0]].sigma
    linked_indices = [
        index
        for indices in axes
        for index in indices
        if columns[index].sigma == old_sigma
        and all(is_transferable(document, candidate, current[0], index) for candidate in (old_sigma, sigma))
    ]
    return dict.fromkeys([*current, *linked_indices], sigma)


def _disable_unselected_sigmas(document: Document, series: Series, roles: SeriesRoles) -> Series:
    """Return `series`, ignoring each σ that its columns have and `roles` do not."""
    if series.weights is not None:
        return series
    available = SeriesRoles.from_series(document.table.columns, replace(series, use_sigma_x=True, use_sigma_y=True))
    return replace(
        series,
        use_sigma_x=bool(roles.sigma_x or not available.sigma_x),
        use_sigma_y=bool(roles.sigma_y or not available.sigma_y),
    )


def with_roles(document: Document, roles: SeriesRoles) -> Document:
    """Return `document` with `roles` for its current series. Choosing no σ removes a column's stated σ."""
    previous_roles = SeriesRoles.from_series(
        document.table.columns, replace(roles.series, weights=document.current_series.weights)
    )
    document = replace(document, series=replace_current_series(document, roles.series))
    sigmas: dict[int, Sigma | None] = {}
    if roles.sigma_x != previous_roles.sigma_x:
        sigmas |= _distribute_sigma(document, [series.x[:1] for series in document.series], roles.sigma_x)
    if roles.sigma_y != previous_roles.sigma_y:
        sigmas |= _distribute_sigma(document, [series.y_columns for series in document.series], roles.sigma_y)
    if not sigmas:
        return document
    document = with_sigmas(document, sigmas)
    return replace(
        document,
        series=replace_current_series(document, _disable_unselected_sigmas(document, document.current_series, roles)),
    )


def with_new_roles(document: Document, roles: SeriesRoles) -> Document:
    """Return `document` with `roles` for its current series, which is new. No other series loses its σ."""
    index, series = document.current_index, list(document.series)
    series[index] = roles.series
    previous_roles = SeriesRoles.from_series(document.table.columns, roles.series)
    sigmas = {roles.series.x[0]: roles.sigma_x} if roles.sigma_x not in (None, previous_roles.sigma_x) else {}
    sigmas |= (
        dict.fromkeys(roles.series.y_columns, roles.sigma_y)
        if roles.sigma_y not in (None, previous_roles.sigma_y)
        else {}
    )
    document = with_sigmas(replace(document, series=tuple(series)), sigmas)
    series = list(document.series)
    series[index] = _disable_unselected_sigmas(document, series[index], roles)
    return replace(document, series=tuple(series))
