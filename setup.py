"""For Beam's `--setup_file`, which ships the package to workers. The rest is in pyproject.toml."""

from setuptools import setup

setup()
