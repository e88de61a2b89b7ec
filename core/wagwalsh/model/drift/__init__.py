"""Whether the rows that a model scores are still like those that it learned from."""
