"""New models from an existing one: with another decision rule, or trained on other rows."""
