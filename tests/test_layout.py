import subprocess
import sys

SHARED_PACKAGES = {"contract", "documents", "messages", "text"}


def packages_imported_by(module):
    """Return the packages of nmtserve that a fresh Python holds after importing the module."""
    code = f"import sys, {module}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    return {name.split(".")[1] for name in modules if name.startswith("nmtserve.")}


def test_the_frontend_imports_nothing_of_the_model_side():
    assert packages_imported_by("nmtserve_frontend.server") == SHARED_PACKAGES


def test_documents_import_nothing_of_the_model_side():
    assert packages_imported_by("nmtserve.documents.formats") == SHARED_PACKAGES
