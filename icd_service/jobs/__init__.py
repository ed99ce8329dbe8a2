"""Jobs: submitting, leasing out batches, following, and exporting."""
