"""The dashboard: plain modules and style sheets in `static/`, served live or saved as one file."""
