"""What the name of a column means, and how its codes, sexes, ages and dates are written."""
