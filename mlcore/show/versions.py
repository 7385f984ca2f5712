"""Lists the versions of the software that computed a report."""

import platform
from importlib import metadata

from mlcore.core.version import __version__
from mlcore.show.text import Markup, to_markup


def versions(*packages: str) -> Markup:
    """Return the versions of Python, mlcore and the installed `packages`, as a list in prose."""
    version_by_name = {"Python": platform.python_version(), "mlcore": __version__}
    version_by_name |= {package: metadata.version(package) for package in packages}
    return to_markup([f"{name} {version}" for name, version in version_by_name.items()])
