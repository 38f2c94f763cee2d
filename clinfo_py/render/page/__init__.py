"""A result as one HTML file. Only html.py imports Jinja2."""
