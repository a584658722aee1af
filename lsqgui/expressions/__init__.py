"""The expression language of formulas, constraints and number fields. Text is parsed to a tree and never executed."""
