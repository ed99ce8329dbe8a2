"""DOCX, RTF, HTML and PDF as the text that a reader would see, in reading order. All write to a `Writer`."""
