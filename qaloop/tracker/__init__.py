"""Tickets, nights and events in SQLite."""
