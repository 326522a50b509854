"""Nights and tickets in the forms that other tools take."""
