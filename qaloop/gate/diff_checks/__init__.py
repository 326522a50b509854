"""The checks that only read a diff, and run nothing."""
