"""Telling the night what has become of a ticket."""

from qaloop.core.events import Emit, TicketChanged
from qaloop.core.tickets import Ticket


def tell_change(emit: Emit, ticket: Ticket) -> None:
    emit(TicketChanged(ticket=ticket.id, title=ticket.title, text=ticket.history[-1].text))
