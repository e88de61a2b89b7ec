"""How models and results are shown to people: at a prompt, by the command, and in a notebook.

Reports are worded from a record's JSON, so that the command can print a reply without loading
NumPy or pydantic.
"""
