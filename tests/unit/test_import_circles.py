"""No module imports one that leads back to it, even for types alone or inside a function."""

import graphlib

import grimp
import pytest


def test_there_is_no_import_circle():
    graph = grimp.build_graph("linkcode_tui", exclude_type_checking_imports=False, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
