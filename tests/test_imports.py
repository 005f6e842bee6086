from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_in_a_circle():
    """Imports for types count. import-linter sees circles among siblings, but not those through an `__init__`."""
    graph = grimp.build_graph("mlr_core", "mlr_app", cache_dir=None)
    # A model's prediction error repeats the search that made it, and searches make models.
    graph.remove_import(importer="mlr_core.analysis.model", imported="mlr_core.validation.refits")
    graph.remove_import(importer="mlr_core.analysis.model", imported="mlr_core.validation.back_test")
    # And showing or exporting a result takes the whole library.
    graph.remove_import(importer="mlr_core.analysis.model", imported="mlr_core.exports.equation.sharing")
    graph.remove_import(importer="mlr_core.analysis.model", imported="mlr_core.notebook")
    graph.remove_import(importer="mlr_core.base.public", imported="mlr_core.notebook")
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "mlr_core.analysis.study" in list(TopologicalSorter(imports).static_order())
