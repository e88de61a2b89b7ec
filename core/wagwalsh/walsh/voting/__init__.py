"""The paper's ensemble: alike networks on binary subproblems, weighed on their training rows."""
