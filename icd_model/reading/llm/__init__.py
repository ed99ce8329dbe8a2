"""A language model as the reader. It lists the findings, and then chooses among titles for the doubtful."""
