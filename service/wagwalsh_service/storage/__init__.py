"""Where things are kept: the database, the file store and scratch folders."""
