"""Telling the team's modules from those of libraries."""

import importlib.util
import os
import sys
import sysconfig
from importlib.machinery import ModuleSpec
from pathlib import Path

SITE_FOLDERS = ("site-packages", "dist-packages")


def top_of(module: str) -> str:
    return module.partition(".")[0]


def find(top: str) -> ModuleSpec | None:
    """Where a top-level module would be imported from. Nothing of it is run."""
    try:
        return importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None


class Places:
    """Libraries are in the standard library or site-packages, and were not installed from the team's source."""

    def __init__(self, target: str) -> None:
        self.agent_folder = os.getcwd()
        sites = [Path(entry) for entry in sys.path if os.path.basename(entry) in SITE_FOLDERS]
        own_package = Path(__file__).parents[1]
        folders = [*sites, Path(sysconfig.get_path("stdlib")), own_package]
        self._library_folders = tuple(os.path.join(folder, "") for folder in folders)
        self._of_the_team = _packages_of_the_team(sites, top_of(target.partition(":")[0]))

    def is_library(self, spec: ModuleSpec) -> bool:
        if top_of(spec.name) in self._of_the_team:
            return False
        if spec.origin in ("built-in", "frozen"):
            return True
        paths = [spec.origin] if spec.origin else list(spec.submodule_search_locations or [])
        return all(map(self.is_file_of_a_library, paths))

    def is_file_of_a_library(self, path: str) -> bool:
        return path.startswith(self._library_folders)

    def is_file_of_the_team(self, path: str) -> bool:
        path = os.path.abspath(path)
        if path.startswith((*self._library_folders, os.path.join(sys.prefix, ""))):
            return False
        return path.startswith(os.path.join(self.agent_folder, ""))


def _packages_of_the_team(sites: list[Path], target: str) -> set[str]:
    """The target's package, those that were installed with it, and those that no registry supplied."""
    packages = {target}
    for site in sites:
        holds_the_target = (site / target).exists() or (site / f"{target}.py").exists()
        for distribution in site.glob("*.dist-info"):
            is_local = _is_from_no_registry(distribution)
            if not is_local and not holds_the_target:
                continue
            installed = {top_of(line.partition("/")[0]) for line in _read(distribution / "RECORD").splitlines()}
            if is_local or target in installed:
                packages |= installed
    return packages


def _is_from_no_registry(distribution: Path) -> bool:
    # A conda package was built from a folder, and still says so.
    return (distribution / "direct_url.json").exists() and _read(distribution / "INSTALLER").strip() != "conda"


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
