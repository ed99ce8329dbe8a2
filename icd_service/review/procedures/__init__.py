"""The seven axes of an ICD-10-PCS code: their words, and the values that a table allows."""
