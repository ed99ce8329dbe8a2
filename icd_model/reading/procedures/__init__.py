"""Reads the procedures of an encounter, and builds their ICD-10-PCS codes axis by axis."""
