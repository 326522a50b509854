"""Measures the code of Python and Node servers, through probes that the environment makes them load."""
