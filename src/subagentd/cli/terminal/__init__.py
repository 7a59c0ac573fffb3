"""Escaping, widths and source excerpts."""
