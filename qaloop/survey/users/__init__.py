"""The survey's moves that concern several users, their mail, and who sees what."""
