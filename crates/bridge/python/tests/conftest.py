"""These tests run the `dryturn` that is on PATH, with the frameworks' real packages."""

pytest_plugins = ["pytester"]
