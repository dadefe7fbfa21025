import subprocess
import sys
from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """The contracts in pyproject.toml order the packages. This also looks inside each of them."""
    graph = grimp.build_graph("app", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    # grimp reads app.py in place of app/__init__.py.
    imports["app"] = set()
    # It raises a CycleError that names the circle.
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("app.errors") < order.index("app.settings") < order.index("app.cli")


def test_a_start_imports_little_and_the_python_api_is_there():
    code = """
import sys, app, app.cli.serve
assert not {"flask", "sqlalchemy"} & set(sys.modules)
assert app.settings.Settings and app.create_app.__name__ == "create_app"
assert not {"urllib3", "markdown_it", "genai_prices"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-P", "-c", code], check=False).returncode == 0
