"""From files to text and to tables of cells, whatever they are about."""
