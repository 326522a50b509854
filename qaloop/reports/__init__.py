"""Pages and exports, made from stored records."""
