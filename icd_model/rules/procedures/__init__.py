"""The ICD-10-PCS guidelines that concern several procedures together."""
