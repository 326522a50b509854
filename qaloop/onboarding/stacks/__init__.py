"""How each kind of project is recognised, set up, started and tested."""
