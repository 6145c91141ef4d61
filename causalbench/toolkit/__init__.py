"""Helpers that plugins share, so that none imports another's insides. Import each module by name.

Only `compiled`, `shortage`, `pairs.columns`, `pairs.digest` and `pairs.generator` are public, as docs/plugins.md
teaches them. The rest serves the built-in methods, and may change in any release.
"""
