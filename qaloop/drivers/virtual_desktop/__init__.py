"""A private desktop session, so that a native app never takes the user's focus or pointer."""
