"""The building blocks of a lesson: steps, controls, tasks and derivations."""
