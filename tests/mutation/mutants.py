"""Cosmic Ray's mutants of a file."""

import ast
from pathlib import Path
from typing import NamedTuple

from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code


class Mutant(NamedTuple):
    file: Path
    line: int
    operator: object
    occurrence: int

    def source(self):
        return mutate_code(self.file.read_text(), self.operator, self.occurrence)

    def lines(self):
        """Its line before the change and after it, without comments."""
        texts = self.file.read_text(), self.source()
        return [text.splitlines()[self.line - 1].partition("  #")[0].strip() for text in texts]


def mutants_of(file):
    """All but those of annotations, which never run."""
    text = file.read_text()
    annotations = [
        ((found.lineno, found.col_offset), (found.end_lineno, found.end_col_offset))
        for node in ast.walk(ast.parse(text))
        if (found := getattr(node, "annotation", None) or getattr(node, "returns", None))
    ]
    nodes, kinds = (
        list(ast_nodes(get_ast(text))),
        map(plugins.get_operator, plugins.operator_names()),
    )
    for operator in (kind() for kind in kinds if not kind.arguments()):
        starts = (start for node in nodes for start, _ in operator.mutation_positions(node))
        for occurrence, start in enumerate(starts):
            if not any(first <= start < last for first, last in annotations):
                yield Mutant(file, start[0], operator, occurrence)
