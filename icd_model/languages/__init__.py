"""Each language's data, in a folder named for it, and the code that reads them."""
