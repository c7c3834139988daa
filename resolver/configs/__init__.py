"""Reads the files that steer resolution: tsconfig, package.json, workspace lists and lock files."""
