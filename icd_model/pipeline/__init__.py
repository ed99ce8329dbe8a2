"""The stages that a document goes through, and the ways to run them."""
