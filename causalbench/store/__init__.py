"""A results folder: finished work, and the rows that describe it. docs/benchmarks.md gives the layout."""
