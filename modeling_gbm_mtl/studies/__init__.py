"""Many training runs that answer one question, and a look inside the bridges."""
