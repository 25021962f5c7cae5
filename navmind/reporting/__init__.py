"""Showing results: intervals, tables, plots, top-down maps and the HTML shell."""
