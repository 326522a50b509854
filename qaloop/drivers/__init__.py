"""Eyes and hands: one folder a kind of app, behind one protocol."""
