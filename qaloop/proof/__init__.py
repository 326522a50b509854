"""What turns a finding into a ticket, with no model."""
