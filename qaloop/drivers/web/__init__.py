"""The driver for pages in Chromium."""
