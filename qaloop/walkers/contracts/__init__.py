"""What a page promises through WebMCP tools and forms, tested by calling them."""
